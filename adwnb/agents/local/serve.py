"""The program that serves the model. It reads a key, prints its address, and ends when standard input closes.

Standard input closes however the parent ends, `kill -9` included. The file is run by its path, so it imports
nothing of adwnb.
"""

import os
import sys

CONTEXT_TOKENS = 4096


def serve(model_file: str, threads: int) -> None:
    import xllamacpp

    settings = xllamacpp.CommonParams()
    settings.model.path = model_file
    settings.hostnames = ["127.0.0.1"]
    # Any web page may call a loopback port, so the server answers only to the key.
    settings.api_keys = [sys.stdin.readline().strip()]
    settings.ui = False
    settings.n_ctx = CONTEXT_TOKENS
    settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = threads
    settings.cpuparams.poll = settings.cpuparams_batch.poll = 0
    settings.cache_ram_mib = 1024
    # A kernel can stay open for days. The model leaves memory, and comes back with the next request.
    settings.sleep_idle_seconds = 600
    # A repaired function is mostly a copy of the one in the prompt, and guessed tokens are checked in batches.
    settings.speculative.types = [xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
    settings.speculative.ngram_simple.size_n = 3
    settings.speculative.ngram_simple.size_m = 7

    server = xllamacpp.Server(settings)
    print(server.listening_address, flush=True)
    sys.stdin.read()
    os._exit(0)  # there is nothing to save, and the server's own shutdown would wait for a reply in progress


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]))
