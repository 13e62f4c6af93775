"""A small library with two skills that do the same job."""

from darwin.maintenance.curator.analysis import analyze_overlap, analyze_usage, lint_active_skills
from darwin.maintenance.curator.proposer import propose_library_changes
from darwin.models import create_model_client

INVOICE_RULES = """- Number each invoice from the ledger's counter.
- Show the VAT for each line.
- Give the bank details and the due date."""
BILL_RULES = """- Show the VAT for each line.
- Number each bill from the ledger's counter.
- Never round a total.

Run scripts/make.sh."""


def run_curator(machine):
    machine.scan_transcripts(machine.root)
    context, model = machine.context, create_model_client(machine.settings, "job")
    analysis = analyze_usage(context, lint_active_skills(context, [machine.root]), [machine.root])
    return propose_library_changes(context, analyze_overlap(context, analysis, model), model)


def add_script(path, text):
    (script := path.parent / "scripts/make.sh").parent.mkdir()
    script.write_text(text)
    script.chmod(0o750)
    return path


def install_duplicate_skills(machine):
    invoice = machine.install_skill(
        "invoice",
        "Makes an invoice for a customer, with VAT.",
        f"{INVOICE_RULES}\n\nKeep a copy in the books for ten years.",
    )
    bill = machine.install_skill("make-bill", "Writes a customer's invoice or bill, with VAT.", BILL_RULES)
    machine.install_skill("weather", "Gives the weather forecast for a town.", "- Give degrees in Celsius.")
    return add_script(invoice, "first"), add_script(bill, "second")
