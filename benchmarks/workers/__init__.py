"""Programs that run as child processes, some of them in the peers' environment."""
