"""Writes dashboard.json: `make generate`. Every query adds up the workers of one job."""

from pathlib import Path
from string import ascii_uppercase

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.common import BigValueColorMode, BigValueTextMode, GraphDrawStyle, StackingMode
from grafana_foundation_sdk.models.dashboard import DataSourceRef, VariableRefresh

FILE = Path(__file__).with_name("dashboard.json")
SOURCE = DataSourceRef(type_val="prometheus", uid="${datasource}")


def series(name, *matchers):
    return f"""risktag_{name}{{{", ".join(['job="$job"', *matchers])}}}"""


def events(name, *matchers, by="", over="$__rate_interval", function="rate"):
    return f"sum by ({by}) ({function}({series(name, *matchers)}[{over}]))"


def count(name, *matchers, by="", over="$__interval"):
    return events(name, *matchers, by=by, over=over, function="increase")


def quantiles(name, shares):
    buckets = events(f"{name}_bucket", by="le")
    return {f"p{share * 100:.0f}": f"histogram_quantile({share}, {buckets})" for share in shares}


def weighted_drift(name):
    window = series("drift_window_incidents")
    return f"sum({series(name)} * {window}) / sum({window})"


def panel(builder, title, unit, queries, instant=False):
    for index, (legend, query) in enumerate(queries.items()):
        target = prometheus.Dataquery().ref_id(ascii_uppercase[index]).expr(query).legend_format(legend)
        builder.with_target(target.instant() if instant else target.range())
    return builder.title(title).unit(unit).datasource(SOURCE)


def number(title, unit, query, legend=""):
    builder = stat.Panel().span(6).height(4).color_mode(BigValueColorMode.NONE)
    builder.text_mode(BigValueTextMode.NAME if legend else BigValueTextMode.VALUE)
    return panel(builder, title, unit, {legend: query}, instant=True)


def lines(title, unit, queries, span=8):
    legend = common.VizLegendOptions().show_legend(True)
    return panel(timeseries.Panel().span(span).height(8).min(0).legend(legend), title, unit, queries)


def bars(title, queries, span=8):
    """Counts in each step, which suit a feed of one a day as well as a fast one."""
    stacked = common.StackingConfig().mode(StackingMode.NORMAL)
    builder = lines(title, "short", queries, span).draw_style(GraphDrawStyle.BARS).fill_opacity(80).stacking(stacked)
    return builder.interval("1m").max_data_points(60)


LAG = f"max by (topic, partition) ({series('consumer_lag_records')})"  # In a rebalance, two workers may report one.
LOST = series("records_lost_total")
RESULTS = events("results_total")
ROWS = {
    "Service health": [
        number("Workers ready", "short", f"sum({series('ready')})"),
        number("Workers stalled", "short", f"sum({series('stalled')})"),
        number("Since last progress", "s", f"time() - max({series('last_progress_timestamp_seconds')})"),
        number("Models in use", "short", f"count by (model) ({series('model_info')})", "{{model}}"),
        lines("Records by outcome", "cps", {"{{outcome}}": events("records_total", by="outcome")}),
        lines("Records waiting", "short", {"{{topic}}": f"sum by (topic) ({LAG})"}),
        bars("Dead letters by reason", {"{{reason}}": count("dead_letters_total", by="reason")}),
        lines("End-to-end latency", "s", quantiles("end_to_end_seconds", (0.5, 0.99))),
        lines("Time for a batch", "s", quantiles("batch_seconds", (0.5, 0.99))),
        lines("Memory", "bytes", {"{{instance}}": 'process_resident_memory_bytes{job="$job"}'}),
        # The counter itself: it often rises before a worker's first scrape, which `increase` would miss.
        lines("Records lost to retention", "short", {"{{topic}}": f"sum by (topic) ({LOST})"}, span=24),
    ],
    "Risk view": [
        bars("Category mix", {"{{name}}": count("results_total", 'category!=""', by="name")}, span=16),
        lines("Confidence: top-level score", "none", quantiles("score", (0.1, 0.5, 0.9))),
        lines(
            "Abstention",
            "percentunit",
            {
                "No category": events("results_total", 'status="abstained"') + f" / {RESULTS}",
                "Stopped at a parent": events("results_total", 'status="partial"') + f" / {RESULTS}",
            },
        ),
        bars("Corrections", {"Category {{category}}": count("corrections_total", by="category")}),
        lines(
            "Drift",
            "percentunit",
            {
                "Distance from the build's mix": weighted_drift("drift_mix_distance_ratio"),
                "Unknown words": weighted_drift("drift_unknown_words_ratio"),
            },
        ),
    ],
    "Second opinion (with --llm)": [
        bars("Opinions by outcome", {"{{outcome}}": count("opinions_total", by="outcome")}),
        lines("Results awaiting an opinion", "short", {"Backlog": f"sum({series('opinion_backlog_results')})"}),
        lines("Longest wait for an opinion", "s", {"Oldest": f"max({series('opinion_wait_seconds')})"}),
        bars("Language model requests", {"Requests": count("llm_requests_total")}, span=6),
        bars("Language model failures", {"After all retries": count("llm_failures_total")}, span=6),
        lines("Time for an answer", "s", quantiles("llm_seconds", (0.5, 0.99)), span=6),
        bars("Tokens", {"{{kind}}": count("llm_tokens_total", by="kind")}, span=6),
    ],
}


def dashboard_json():
    job = dashboard.QueryVariable("job").datasource(SOURCE).query("label_values(risktag_ready, job)")
    board = dashboard.Dashboard("risktag").uid("risktag").time("now-24h", "now").refresh("1m")
    board.with_variable(dashboard.DatasourceVariable("datasource").type("prometheus"))
    board.with_variable(job.refresh(VariableRefresh.ON_TIME_RANGE_CHANGED))
    for title, panels in ROWS.items():
        board.with_row(dashboard.Row(title))
        for builder in panels:
            board.with_panel(builder)
    return JSONEncoder(sort_keys=True, indent=2).encode(board.build()) + "\n"


if __name__ == "__main__":
    FILE.write_text(dashboard_json())
