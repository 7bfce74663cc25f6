"""A study of ClinicalTrials.gov's API v2."""

from ctdb.sources import fields
from ctdb.sources.node import Node
from ctdb.trial import Contact, Site, Trial


def read(study: Node) -> Trial:
    protocol = study["protocolSection"]
    names, status, design = protocol["identificationModule"], protocol["statusModule"], protocol["designModule"]
    description, conditions = protocol["descriptionModule"], protocol["conditionsModule"]
    eligibility, places = protocol["eligibilityModule"], protocol["contactsLocationsModule"]
    official_title = fields.line(names["officialTitle"].text())
    study_type = fields.code(design["studyType"].text())
    return Trial(
        nct_id=fields.nct_id(names["nctId"].text()),
        brief_title=fields.line(names["briefTitle"].text()) or official_title or "",
        official_title=official_title,
        brief_summary=fields.prose(description["briefSummary"].text()),
        detailed_description=fields.prose(description["detailedDescription"].text()),
        overall_status=fields.code(status["overallStatus"].text()),
        phase=fields.phase(design["phases"].texts(), study_type),
        study_type=study_type,
        enrollment=fields.count(design["enrollmentInfo"]["count"].digits()),
        sponsor=fields.line(protocol["sponsorCollaboratorsModule"]["leadSponsor"]["name"].text()),
        start_date=fields.day(status["startDateStruct"]["date"].digits()),
        completion_date=fields.day(status["completionDateStruct"]["date"].digits()),
        last_update_posted_date=fields.update_day(status["lastUpdatePostDateStruct"]["date"].digits()),
        sex=fields.sex(eligibility["sex"].text()),
        min_age=fields.age(eligibility["minimumAge"].digits()),
        max_age=fields.age(eligibility["maximumAge"].digits()),
        healthy_volunteers=eligibility["healthyVolunteers"].flag(),
        eligibility=fields.eligibility(eligibility["eligibilityCriteria"].text()),
        conditions=fields.lines(conditions["conditions"].texts()),
        keywords=fields.lines(conditions["keywords"].texts()),
        mesh_terms=fields.lines(
            mesh["term"].text()
            for module in ("conditionBrowseModule", "interventionBrowseModule")
            for mesh in study["derivedSection"][module]["meshes"].each()
        ),
        interventions=fields.interventions(
            (each["name"].text(), each["type"].text())
            for each in protocol["armsInterventionsModule"]["interventions"].each()
        ),
        sites=tuple(map(_site, places["locations"].each())),
        contact=_contact(places["centralContacts"]),
    )


def _site(location: Node) -> Site:
    return Site(
        name=fields.line(location["facility"].text()),
        city=fields.line(location["city"].text()),
        state=fields.line(location["state"].text()),
        zip=fields.line(location["zip"].digits()),
        country=fields.line(location["country"].text()),
        status=fields.code(location["status"].text()),
        latitude=fields.degrees(location["geoPoint"]["lat"].digits(), 90),
        longitude=fields.degrees(location["geoPoint"]["lon"].digits(), 180),
        contact=_contact(location["contacts"]),
    )


def _contact(people: Node) -> Contact | None:
    """The first who takes enquiries: a site's list also names its investigators."""
    for person in people.each():
        if person["role"].text() in ("CONTACT", None):
            return fields.contact(
                person["name"].text(), person["phone"].digits(), person["phoneExt"].digits(), person["email"].text()
            )
    return None
