"""Quix Streams with fastText, at least once. Arguments: broker, input, output, model."""

import sys

import fasttext
from quixstreams import Application

broker, source, target, path = sys.argv[1:]
model = fasttext.load_model(path)
app = Application(broker, consumer_group=source, auto_offset_reset="earliest", auto_create_topics=False)


def label(incident):
    [labels], [scores] = model.predict([incident["text"]], k=3)
    return {"id": incident["id"], "labels": labels, "scores": scores.tolist()}


app.dataframe(app.topic(source)).apply(label).to_topic(app.topic(target))
app.run()
