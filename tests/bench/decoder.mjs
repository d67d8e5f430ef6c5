// Feeds for a language model with a cache. Both engines get the same tokens.

const isCache = (name) => name.startsWith('past_key_values');
const row = (length, at) => ({ type: 'int64', dims: [1, length], data: BigInt64Array.from({ length }, at) });

/** The feeds for `count` more tokens after `past`, with the inputs that `recorded` has. */
function feedsFor(recorded, caches, past, count) {
  return {
    ...caches,
    input_ids: row(count, (_, index) => BigInt(((past + index) * 37) % 30000)),
    attention_mask: row(past + count, () => 1n),
    ...(recorded.position_ids && { position_ids: row(count, (_, index) => BigInt(past + index)) }),
  };
}

/** A prompt of `length` tokens with an empty cache. */
export function promptFeeds(recorded, length) {
  const empty = ({ type, dims, data }) => ({ type, dims: dims.with(2, 0), data: data.slice(0, 0) });
  const caches = Object.keys(recorded)
    .filter(isCache)
    .map((name) => [name, empty(recorded[name])]);
  return feedsFor(recorded, Object.fromEntries(caches), 0, length);
}

/** Each call takes `count` more tokens, from where the recorded step starts. No cache length comes twice. */
export function decoder(session, recorded) {
  const cacheNames = Object.keys(recorded).filter(isCache);
  const keep = cacheNames.map((name) => name.replace('past_key_values', 'present'));
  let caches = Object.fromEntries(cacheNames.map((name) => [name, recorded[name]]));
  return async (count = 1) => {
    const outputs = await session.run(feedsFor(recorded, caches, cachedTokens(caches), count), keep);
    for (const cache of Object.values(caches)) cache.dispose?.();
    caches = Object.fromEntries(cacheNames.map((name, index) => [name, outputs[keep[index]]]));
    return { logits: outputs.logits };
  };
}

export function cachedTokens(feeds) {
  return feeds[Object.keys(feeds).find(isCache)].dims[2];
}
