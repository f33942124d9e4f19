"""Memory and connections over a soak."""

from statistics import median

MEMORY_GROWTH = 0.05
# Pools open and close a few connections as the load varies.
CONNECTION_GROWTH = 5


def read_gauges(bank):
    gauges = {}
    for name in ("web", "worker"):
        process = bank.up.part(name)
        gauges[f"{name} MB"] = process.memory_info().rss / 2**20
        gauges[f"{name} open files and sockets"] = process.num_fds()
    (clients,) = bank.sql("SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'")
    gauges["PostgreSQL connections"] = clients["count"]
    with bank.valkey() as valkey:
        gauges["Valkey connections"] = valkey.info("clients")["connected_clients"]
    return gauges


def by_quarter(samples):
    size = len(samples) / 4
    quarters = [samples[round(number * size) : round((number + 1) * size)] for number in range(4)]
    return {name: [median(sample[name] for sample in quarter) for quarter in quarters] for name in samples[0]}


def growth(samples):
    """Memory and connections stay flat"""
    # In the first quarter, modules load and caches fill.
    for name, (_, early, _, late) in by_quarter(samples).items():
        if late - early > (early * MEMORY_GROWTH if name.endswith("MB") else CONNECTION_GROWTH):
            yield f"{name} grew from {early:.0f} to {late:.0f}"
