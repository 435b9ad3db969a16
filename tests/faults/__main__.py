"""Two workers on Apache Kafka and Redis, through crashes, outages, careless producers and a failing language model."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from deploy.local.servers import Kafka, Redis
from model_builder.build import build
from risktag.files import SAMPLE, read_incidents, read_taxonomy
from risktag.taxonomy import Taxonomy
from tests.faults.run import FaultRun
from tests.services.rig import RISKTAG, Rig

parser = argparse.ArgumentParser("python -m tests.faults", description=__doc__)
parser.add_argument("--records", type=int, default=200_000)
parser.add_argument("--rounds", type=int, default=3, help="how often each repeated fault comes")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--ack-early", action="store_true", help="ack before delivery, to see the checks fail")
options = parser.parse_args()

with TemporaryDirectory() as scratch:
    folder, basel = Path(scratch), read_taxonomy("basel")
    texts = [incident.text for incident in read_incidents(SAMPLE)]
    gone = basel[basel.find("ET5")].name
    models = {folder / "basel": basel, folder / "smaller": Taxonomy(c for c in basel if c.path[0] != gone)}
    for path, taxonomy in models.items():
        build(taxonomy, texts).save(path)
    program = [sys.executable, "-m", "tests.faults.early_ack"] if options.ack_early else RISKTAG
    with Kafka(folder) as kafka, Redis(folder) as redis, Rig(kafka, folder, None, partitions=6) as rig:
        run = FaultRun(rig, kafka, redis, list(models), options.records, options.seed, program)
        failures = run.run(run.schedule(options.rounds))

for check, count in failures.items():
    print(f"{'FAIL' if count else 'pass'}  {check}: {count:,}")
sys.exit(any(failures.values()))
