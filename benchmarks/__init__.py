"""What measures the figures in the docs. Each benchmark takes its data as arguments."""
