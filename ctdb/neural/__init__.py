"""The learned parts. Only the modules in `networks` import torch, and they say what to install when it is missing."""
