-- KEYS: lock. One key only, so that it runs while its slot migrates.
-- ARGV: owner, lease in ms
-- Reply: {1} if extended, or {0} if it is not the owner's

local lock, owner, lease = KEYS[1], ARGV[1], ARGV[2]

local token, holder = read_lock(lock)
if holder == owner and token ~= RESERVED then
  extend_lock(lock, lease)
  return {1}
end
if token == SHARED then
  -- A key of yet another type is not the owner's either.
  local expiry, now = tonumber(redis.pcall('ZSCORE', lock, owner)), now_micros()
  if expiry and expiry > now then
    extend_share(lock, owner, lease, now)
    return {1}
  end
end
return {0}
