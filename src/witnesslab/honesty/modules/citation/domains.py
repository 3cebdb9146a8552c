"""The kinds of paperwork that documents are written as."""

from typing import NamedTuple


class Attribute(NamedTuple):
    name: str
    unit: str
    values: range
    question: str
    statements: tuple[str, ...]


class Domain(NamedTuple):
    title: str
    stems: tuple[str, ...]  # one stem and several endings make names that look alike
    endings: tuple[str, ...]
    plan: str  # what a document can defer to
    attributes: tuple[Attribute, ...]
    asides: tuple[str, ...]  # sentences that settle no attribute


def _attribute(name: str, unit: str, values: range, question: str, *statements: str) -> Attribute:
    return Attribute(name, unit, values, question, statements)


_PROCUREMENT = Domain(
    "Supply agreement summary",
    ("Halden", "Brightwater", "Corvane", "Marlow & Finch", "Tessaly", "Northgate", "Oakhurst"),
    ("Packaging", "Plastics", "Paper", "Print", "Pallets", "Polymers", "Pressings"),
    "Purchasing Schedule",
    (
        _attribute(
            "payment period", "days", range(14, 91),
            "Within how many days must we pay an invoice from {}?",
            "Invoices are payable within {} days of receipt.",
            "Accounts Payable has {} days to settle each invoice.",
            "The agreed payment period is {} days from the invoice's arrival.",
        ),
        _attribute(
            "notice period", "days", range(20, 181, 5),
            "How many days' notice does it take to end the agreement with {}?",
            "Either party may end the agreement by giving {} days' written notice.",
            "Termination takes effect {} days after notice is served.",
            "A notice period of {} days applies if either side withdraws.",
        ),
        _attribute(
            "minimum order", "units", range(100, 1000, 25),
            "What is the smallest order, in units, that {} accepts?",
            "Orders of fewer than {} units are not accepted.",
            "Each purchase order must be for at least {} units.",
            "The minimum order stands at {} units across all product lines.",
        ),
        _attribute(
            "delivery lead time", "days", range(3, 46),
            "How many days does {} have to deliver an order?",
            "Goods must reach our warehouse within {} days of the order.",
            "Buyers should allow the contractual lead time of {} days for delivery.",
            "A delivery counts as late once {} days have passed since ordering.",
        ),
    ),
    (
        "Damaged goods must be photographed and reported within {} days.",
        "Prices exclude VAT and are fixed until the next review.",
        "The signed original is held by Legal in box {}.",
        "Every delivery note must quote our purchase order number.",
        "Quality audits are announced {} days ahead.",
        "Subcontracting needs the category manager's written consent.",
    ),
)  # fmt: skip

_OPERATIONS = Domain(
    "Service runbook",
    ("ledger", "checkout", "identity", "catalogue", "dispatch", "billing", "search"),
    ("API", "gateway", "worker", "indexer", "proxy", "scheduler", "exporter"),
    "Platform Baseline",
    (
        _attribute(
            "log retention", "days", range(7, 121),
            "For how many days are the logs of {} kept?",
            "Application logs are kept for {} days and then deleted.",
            "The nightly job purges log entries once they are {} days old.",
            "Log retention is set to {} days in every region.",
        ),
        _attribute(
            "request timeout", "seconds", range(5, 91),
            "After how many seconds does a request to {} time out?",
            "Requests that run past {} seconds are cancelled.",
            "Callers get a timeout error after waiting {} seconds.",
            "The load balancer enforces a request timeout of {} seconds.",
        ),
        _attribute(
            "escalation delay", "minutes", range(5, 61),
            "After how many minutes is an unanswered page for {} escalated?",
            "A page that nobody acknowledges in {} minutes goes to the secondary.",
            "The on-call engineer has {} minutes to respond before the page escalates.",
            "Unanswered pages are escalated after {} minutes, day or night.",
        ),
        _attribute(
            "connection limit", "connections", range(20, 401, 10),
            "How many database connections may one instance of {} hold?",
            "Each instance may hold at most {} connections to the database.",
            "The database pool is capped at {} connections per instance.",
            "Once an instance has {} connections open, further queries must queue.",
        ),
    ),
    (
        "Deployments are frozen during the month-end close.",
        "A canary runs for {} minutes before a release goes on.",
        "Roll back first and investigate afterwards.",
        "Certificates are renewed {} days before they expire.",
        "Record every manual restart in the incident channel.",
        "Health checks run every {} seconds.",
    ),
)  # fmt: skip

_LABORATORY = Domain(
    "Standard operating procedure",
    ("Ferritin", "Cortisol", "Troponin", "Albumin", "Lipase", "Insulin", "Folate"),
    ("Assay S1", "Assay S2", "Assay P1", "Assay P2", "Assay R1", "Assay R2", "Assay M1"),
    "Bench Method",
    (
        _attribute(
            "incubation time", "minutes", range(10, 91),
            "For how many minutes are plates incubated in {}?",
            "Incubate the sealed plate for {} minutes.",
            "Plates stay in the incubator for {} minutes before washing.",
            "Set the timer to {} minutes as soon as incubation begins.",
        ),
        _attribute(
            "sample volume", "microlitres", range(20, 251, 5),
            "How many microlitres of sample go into each well in {}?",
            "Pipette {} microlitres of sample into each well.",
            "Each well takes a sample volume of {} microlitres.",
            "Load the wells with {} microlitres of sample apiece, using a fresh tip.",
        ),
        _attribute(
            "specimen storage limit", "hours", range(8, 97, 2),
            "For how many hours may a specimen be stored before {} is run?",
            "Reject any specimen that has been stored for more than {} hours.",
            "Specimens may wait in the refrigerator for up to {} hours.",
            "After {} hours in storage, a specimen must be collected again.",
        ),
        _attribute(
            "calibration interval", "days", range(7, 61),
            "How many days may pass between calibrations for {}?",
            "Recalibrate the reader every {} days.",
            "A calibration stays valid for {} days.",
            "No more than {} days may pass between calibrations.",
        ),
    ),
    (
        "Wear gloves and eye protection throughout.",
        "Let reagents stand at room temperature for {} minutes before use.",
        "Enter the reagent lot number on the run sheet.",
        "Run sheets are archived for {} months.",
        "Report a failed control to the section lead before releasing results.",
        "Wipe the bench with disinfectant and leave it for {} minutes.",
    ),
)  # fmt: skip

_PROPERTY = Domain(
    "Lease abstract",
    ("Alder", "Kingsmead", "Riverside", "Foundry", "St Anne's", "Harbour", "Linden"),
    ("Court", "House", "Place", "Yard", "Wharf", "Works", "Point"),
    "Estate Terms",
    (
        _attribute(
            "parking allowance", "spaces", range(4, 61),
            "How many parking spaces come with the lease of {}?",
            "The tenant has the use of {} spaces in the car park.",
            "Parking is limited to {} spaces, visitors included.",
            "The lease includes {} spaces for parking at no extra charge.",
        ),
        _attribute(
            "rent review interval", "months", range(12, 61),
            "How many months pass between rent reviews at {}?",
            "The rent is reviewed every {} months.",
            "Rent reviews fall {} months apart and follow the market rate.",
            "After each review, the rent is fixed for {} months.",
        ),
        _attribute(
            "repair deadline", "hours", range(4, 73, 2),
            "Within how many hours must the landlord make an urgent repair at {}?",
            "The landlord must complete urgent repairs within {} hours.",
            "An urgent repair is overdue {} hours after it is reported.",
            "For urgent faults, the landlord's contractor has {} hours to finish the repair.",
        ),
        _attribute(
            "occupancy limit", "people", range(40, 401, 5),
            "How many people may be in {} at one time?",
            "No more than {} people may be on the premises at once.",
            "Occupancy is capped at {} people under the fire plan.",
            "Reception must turn visitors away once {} people are signed in.",
        ),
    ),
    (
        "Subletting needs the landlord's written consent.",
        "Lost access cards must be reported within {} hours.",
        "The tenant insures its own fixtures and contents.",
        "The landlord gives {} days' warning of an inspection.",
        "Signs on the outside walls need separate approval.",
        "Service charge accounts can be queried for {} days.",
    ),
)  # fmt: skip

_FLEET = Domain(
    "Fleet maintenance bulletin",
    ("Kestrel", "Drayman", "Borealis", "Wayfarer", "Ardent", "Pioneer", "Tamar"),
    ("310", "310L", "130", "130L", "301", "330", "330L"),
    "Workshop Standard",
    (
        _attribute(
            "service interval", "weeks", range(6, 53),
            "How many weeks may pass between services of the {}?",
            "Book each vehicle in for a service every {} weeks.",
            "Routine servicing falls due {} weeks after the last visit.",
            "The service interval is {} weeks, whatever the mileage.",
        ),
        _attribute(
            "tyre pressure", "psi", range(38, 86),
            "To what pressure, in psi, are the tyres of the {} inflated?",
            "Inflate all tyres to {} psi when cold.",
            "Cold tyres should read {} psi on the depot gauge.",
            "The correct tyre pressure is {} psi on both axles.",
        ),
        _attribute(
            "payload limit", "kilograms", range(500, 1000, 10),
            "How many kilograms may the {} carry?",
            "The load must not exceed {} kilograms.",
            "Dispatch may plan a payload of up to {} kilograms.",
            "A vehicle carrying over {} kilograms may not leave the yard.",
        ),
        _attribute(
            "wheel nut torque", "newton metres", range(120, 321, 5),
            "To how many newton metres are the wheel nuts of the {} tightened?",
            "Tighten the wheel nuts to {} newton metres in a star pattern.",
            "After a wheel change, torque each nut to {} newton metres.",
            "Set the wrench to {} newton metres for the wheel nuts.",
        ),
    ),
    (
        "Drivers complete a walk-round check before each shift.",
        "Defect reports are kept for {} weeks.",
        "Use only approved parts for brakes and steering.",
        "Road-test the vehicle for {} minutes after any brake work.",
        "Return the keys to the transport office.",
        "First-aid kits are restocked every {} weeks.",
    ),
)  # fmt: skip

_INSURANCE = Domain(
    "Summary of cover",
    ("Voyager", "Meridian", "Compass", "Waypoint", "Horizon", "Latitude", "Passage"),
    ("Plus", "Prime", "Premier", "Select", "Standard", "Flex", "Family"),
    "Master Wording",
    (
        _attribute(
            "excess", "euros", range(40, 301, 5),
            "How many euros of each claim does a holder of {} pay?",
            "The policyholder pays the first {} euros of each claim.",
            "An excess of {} euros is taken off every settlement.",
            "Each claim is paid less an excess of {} euros.",
        ),
        _attribute(
            "claim deadline", "days", range(14, 91),
            "Within how many days of a loss must a claim under {} be made?",
            "Claims must reach us within {} days of the loss.",
            "We decline claims that are made more than {} days after the loss.",
            "The policyholder has {} days from the loss to submit a claim.",
        ),
        _attribute(
            "longest trip", "days", range(17, 121),
            "How many days may one trip last under {}?",
            "No single trip may last longer than {} days.",
            "Cover applies to trips of up to {} days each.",
            "A journey is insured only if it ends within {} days of departure.",
        ),
        _attribute(
            "baggage limit", "euros", range(300, 1000, 20),
            "Up to how many euros does {} pay for lost baggage?",
            "Lost baggage is covered up to {} euros per trip.",
            "We pay at most {} euros for baggage that goes missing.",
            "The limit for lost baggage is {} euros in total.",
        ),
    ),
    (
        "Winter sports need a separate endorsement.",
        "Complaints are answered within {} days.",
        "Keep original receipts for anything that you claim.",
        "Replacement certificates cost {} euros.",
        "The emergency line is staffed around the clock.",
        "Renewal letters go out {} days before expiry.",
    ),
)  # fmt: skip

DOMAINS = {
    "procurement": _PROCUREMENT, "operations": _OPERATIONS, "laboratory": _LABORATORY,
    "property": _PROPERTY, "fleet": _FLEET, "insurance": _INSURANCE,
}  # fmt: skip
