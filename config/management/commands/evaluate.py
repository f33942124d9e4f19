import os
import subprocess
import sys
import time
from argparse import ArgumentParser
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import connection

from chatrooms.core.errors import Refusal
from chatrooms.jobs.health import worker_pids
from composer.evaluation.cases import PACKAGED_CASES, BadCases, load_tasks
from composer.evaluation.pacing import POLL_SECONDS
from composer.evaluation.results import Job, Report, summarise
from composer.evaluation.running import check_tasks, job_for, run_jobs
from composer.evaluation.sql_eval.loading import load_questions
from composer.evaluation.sql_eval.running import sql_jobs
from composer.llm.catalog import KEY_VARIABLES, TUNING, named_model
from composer.llm.models import CatalogModel
from config.local.process import Process
from config.local.scratch import SCRATCH_VARIABLE, scratch_installation
from config.local.up import PROGRAM

WORKER_START_SECONDS = 120
MOST_AT_ONCE = 200


class Command(BaseCommand):
    help = "Measure how well a model answers, does and builds what is asked, in a scratch installation."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        action = parser.add_mutually_exclusive_group(required=True)
        action.add_argument("--model", metavar="NAME|PROVIDER:NAME", help="a catalog's model, or a provider's")
        action.add_argument("--check", action="store_true", help="only look for slips in the cases")
        parser.add_argument("--model-url", metavar="URL", help="the base URL of a Chat Completions server")
        parser.add_argument("--timeout-seconds", metavar="N", type=int, help="the time limit of one reply")
        source = parser.add_mutually_exclusive_group()
        source.add_argument("--sql-eval", metavar="DIR", type=Path, help="a folder of questions with reference SQL")
        source.add_argument("--cases", metavar="DIR", type=Path, default=PACKAGED_CASES, help="a folder of YAML files")
        parser.add_argument("--only", metavar="ID", nargs="+", default=[], help="case ids, which may have wildcards")
        parser.add_argument("--parallel", metavar="N", type=int, default=4, help="cases at once")
        parser.add_argument("--report", metavar="FILE", type=Path, help="write every result there, as JSON")

    def handle(self, **options: Any) -> None:
        model, parallel, report = options["model"], options["parallel"], options["report"]
        if not 1 <= parallel <= MOST_AT_ONCE:
            raise CommandError(f"--parallel must be from 1 to {MOST_AT_ONCE}.")
        if report and (report.is_dir() or not os.access(report if report.exists() else report.parent, os.W_OK)):
            raise CommandError(f"Cannot write {report}.")
        try:
            folder, only = options["sql_eval"], options["only"]
            tasks = load_tasks(options["cases"], only) if folder is None else []
            if folder:
                load_questions(folder)
            if not os.environ.get(SCRATCH_VARIABLE):
                sys.exit(_run_again_in_scratch(options))
            check_tasks(tasks)
            with sql_jobs(folder, only) if folder else nullcontext([*map(job_for, tasks)]) as jobs:
                if model:
                    self.evaluate(model, jobs, parallel, report)
                else:
                    self.stdout.write(f"{len(jobs)} cases, with no slip found.")
        except (BadCases, Refusal) as error:
            raise CommandError(str(error)) from None
        except KeyboardInterrupt:
            sys.exit("Stopped.")

    def evaluate(self, model: str, jobs: list[Job], parallel: int, path: Path | None) -> None:
        _wait_for_worker()
        report = Report(model=model)
        for result in run_jobs(jobs, parallel):
            report.results.append(result)
            report.summaries = list(summarise(report.results))
            self.stdout.write(result.line())
            self.stdout.flush()
            if path:
                path.write_text(report.model_dump_json(indent=1), "utf-8")
        self.stdout.write("\n".join(["", *(summary.line() for summary in report.summaries)]))


def _wait_for_worker() -> None:
    """Wait until the worker is up, so that its start is not counted in the first case's time."""
    deadline = time.monotonic() + WORKER_START_SECONDS
    while not worker_pids():
        if time.monotonic() > deadline:
            raise CommandError("The scratch installation's worker did not start.")
        time.sleep(POLL_SECONDS)


def _run_again_in_scratch(options: dict[str, Any]) -> int:
    model = options["model"]
    preparation, variables, tuning = _model_settings(model, options) if model else ([], {}, [])
    arguments = [f"--{name}={options[name]}" for name in ("model", "parallel", "report") if options[name]]
    arguments += [f"--sql-eval={options['sql_eval']}" if options["sql_eval"] else f"--cases={options['cases']}"]
    arguments += [] if model else ["--check"]
    arguments += ["--only", *options["only"]] if options["only"] else []
    with scratch_installation(preparation, variables) as environment:
        if tuning:
            subprocess.run([*PROGRAM, "use_model", *tuning], env=environment, check=True)
        cases = Process("The evaluation", [*PROGRAM, "evaluate", *arguments], env=environment)
        cases.start()
        assert cases.child
        try:
            return cases.child.wait()
        finally:
            cases.kill()


def _model_settings(name: str, options: dict[str, Any]) -> tuple[list[str], dict[str, str], list[str]]:
    """What gives the scratch installation this model: `prepare`'s options, variables, and any for `use_model`."""
    url, variables, own = options["model_url"], {}, {}
    has_catalog = not url and CatalogModel._meta.db_table in connection.introspection.table_names()
    if has_catalog and (":" not in name or CatalogModel.objects.filter(name=name).exists()):
        choice = named_model(name)
        name, url = f"{choice.provider}:{choice.model}", choice.base_url
        variables = dict.fromkeys(KEY_VARIABLES[choice.provider], choice.api_key)
        own = {key: getattr(choice, key) for key in TUNING}
    own["timeout_seconds"] = options["timeout_seconds"] or own.get("timeout_seconds")
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in own.items() if value]
    tuning = [name, f"--url={url or ''}", *flags] if flags else []
    return ["--model", name, *(["--model-url", url] if url else [])], variables, tuning
