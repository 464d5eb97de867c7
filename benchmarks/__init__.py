"""kbidir against its peers, on the same data and model sizes. See `benchmarks/README.md`."""
