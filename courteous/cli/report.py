"""`courteous report`: a run, for people to read."""

from pathlib import Path

import click

from courteous.cli import options
from courteous.cli.display import tell


@click.command()
@click.argument("folder", metavar="RUN", type=options.FOLDER)
@click.option("--sequence", type=click.IntRange(0), default=0, help="The sequence to show step by step.")
def report(folder: Path, sequence: int) -> None:
    """Write a run's report as an HTML page and as LaTeX tables.

    They go into the run's folder, as report.html and report.tex. A file that you edited is kept.

    \b
    Example:
      courteous report run
    """
    from courteous.evaluation.report import as_html
    from courteous.evaluation.runs import Run
    from courteous.evaluation.tables import as_latex, planner_rows, saving_rows
    from courteous.system.files import write_beside_edits

    run = Run.read(folder)
    summary = run.summary
    tables = [as_latex(rows) for rows in (planner_rows(summary), saving_rows(summary)) if len(rows) > 1]
    pages = {"report.html": (as_html(run, sequence), "<!-- {} -->"), "report.tex": ("\n".join(tables), "% {}")}
    for name, (text, comment) in pages.items():
        written = write_beside_edits(folder / name, text, comment)
        if written.name != name:
            tell(f"note: {folder / name} may have been edited, so it is kept; the new one is {written.name}")
        click.echo(written)
