"""A `clinical_study` of the registry's XML, as in the TREC corpus."""

from lxml import etree

from ctdb.errors import CtdbError
from ctdb.sources import fields
from ctdb.sources.limits import MAX_LIST_ITEMS
from ctdb.trial import Contact, Site, Trial

_HEALTHY_VOLUNTEERS = {"ACCEPTS_HEALTHY_VOLUNTEERS": True, "YES": True, "NO": False}


def read(raw: bytes) -> Trial:
    study = _root(raw)
    text = study.findtext
    official_title = fields.line(text("official_title"))
    study_type = fields.code(text("study_type"))
    return Trial(
        nct_id=fields.nct_id(text("id_info/nct_id")),
        brief_title=fields.line(text("brief_title")) or official_title or "",
        official_title=official_title,
        brief_summary=fields.prose(text("brief_summary/textblock")),
        detailed_description=fields.prose(text("detailed_description/textblock")),
        overall_status=fields.code(text("overall_status")),
        phase=fields.phase([text("phase")], study_type),
        study_type=study_type,
        enrollment=fields.count(text("enrollment")),
        sponsor=fields.line(text("sponsors/lead_sponsor/agency")),
        start_date=fields.day(text("start_date")),
        completion_date=fields.day(text("completion_date") or text("end_date")),
        # Records from before late 2017 have only the day of the last change.
        last_update_posted_date=fields.update_day(text("last_update_posted") or text("lastchanged_date")),
        sex=fields.sex(text("eligibility/gender")),
        min_age=fields.age(text("eligibility/minimum_age")),
        max_age=fields.age(text("eligibility/maximum_age")),
        healthy_volunteers=_HEALTHY_VOLUNTEERS.get(fields.code(text("eligibility/healthy_volunteers")) or ""),
        eligibility=fields.eligibility(text("eligibility/criteria/textblock")),
        conditions=_lines(study, "condition"),
        keywords=_lines(study, "keyword"),
        mesh_terms=_lines(study, "condition_browse/mesh_term", "intervention_browse/mesh_term"),
        interventions=fields.interventions(
            (each.findtext("intervention_name"), each.findtext("intervention_type"))
            for each in study.iterfind("intervention")
        ),
        sites=tuple(map(_site, study.iterfind("location"))),
        contact=_contact(study.find("overall_contact")),
    )


def _root(raw: bytes) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(raw.lstrip(), parser)
    except etree.LxmlError as error:
        raise CtdbError(f"not valid XML: {fields.line(str(error).removesuffix('(<string>, line 1)'))}") from None
    if root.tag != "clinical_study":
        raise CtdbError(f"not a trial: the XML's root is <{root.tag[:40]}>, not <clinical_study>")
    if len(root) > MAX_LIST_ITEMS:
        raise CtdbError(f"the trial has more than {MAX_LIST_ITEMS:,} items")
    # An unresolved entity would cut its text short in silence.
    if next(root.iter(etree.Entity), None) is not None:
        raise CtdbError("the XML uses entities of its own, which registry records never do")
    return root


def _lines(study: etree._Element, *paths: str) -> tuple[str, ...]:
    return fields.lines(element.text for path in paths for element in study.iterfind(path))


def _site(location: etree._Element) -> Site:
    # One walk is several times faster than a search a field, and a trial can have a thousand sites.
    facility = {part.tag: part.text for each in location.iterchildren("facility") for part in each.iter()}
    return Site(
        name=fields.line(facility.get("name")),
        city=fields.line(facility.get("city")),
        state=fields.line(facility.get("state")),
        zip=fields.line(facility.get("zip")),
        country=fields.line(facility.get("country")),
        status=fields.code(location.findtext("status")),
        contact=_contact(location.find("contact")),
    )


def _contact(person: etree._Element | None) -> Contact | None:
    if person is None:
        return None
    text = person.findtext
    name = " ".join(filter(None, map(text, ("first_name", "middle_name", "last_name"))))
    return fields.contact(
        ", ".join(filter(None, (name, text("degrees")))), text("phone"), text("phone_ext"), text("email")
    )
