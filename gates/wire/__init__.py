"""Between Gates' own values and `gates.v1` messages. Each module holds both directions."""

DEFAULT_ADDRESS = "127.0.0.1:50051"
# A stock client refuses a message over 4 MiB. This leaves room for a message's small fields.
MAX_RESPONSE_BYTES = 4 * 2**20 - 1024
