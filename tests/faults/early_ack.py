"""The real command line, with the ack moved before delivery. The fault run must fail with it."""

from risktag_ui.cli.app import main
from stream_app.worker.agent import Worker

process = Worker._process


async def ack_first(self, batch):
    batch.ack()
    await process(self, batch)


Worker._process = ack_first
main()
