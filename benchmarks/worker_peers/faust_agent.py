"""A per-event Faust agent with fastText that awaits each delivery. Arguments: broker, input, output, model."""

import sys

import fasttext
import faust

broker, source, target, path = sys.argv[1:]
model = fasttext.load_model(path)
app = faust.App(
    source, broker=f"kafka://{broker}", web_enabled=False, topic_disable_leader=True, datadir=f"{source}-data"
)
results = app.topic(target)


@app.agent(app.topic(source), concurrency=64)  # Its cheapest way: deliveries share requests, and order is given up.
async def label(incidents):
    async for incident in incidents:
        [labels], [scores] = model.predict([incident["text"]], k=3)
        result = {"id": incident["id"], "labels": labels, "scores": scores.tolist()}
        await (await results.send(key=str(incident["id"]).encode(), value=result))


faust.Worker(app, loglevel="error").execute_from_commandline()
