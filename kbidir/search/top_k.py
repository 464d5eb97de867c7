"""The largest entries of long rows."""

import tensorflow as tf

BLOCK = 32


def top_k(values: tf.Tensor, k: int) -> tuple[tf.Tensor, tf.Tensor]:
    """`tf.math.top_k` of [N, V], several times faster when BLOCK divides V.

    The k largest entries lie in the k blocks with the largest maxima, and maxima are cheap.
    """
    blocks, rest = divmod(values.shape[1], BLOCK)
    if rest or blocks <= k:
        return tuple(tf.math.top_k(values, k))
    grid = tf.reshape(values, [-1, blocks, BLOCK])
    chosen = tf.math.top_k(tf.reduce_max(grid, 2), k).indices  # [N, k]
    best, places = tf.math.top_k(
        tf.reshape(tf.gather(grid, chosen, batch_dims=1), [-1, k * BLOCK]), k
    )
    return best, tf.gather(chosen, places // BLOCK, batch_dims=1) * BLOCK + places % BLOCK
