-- Renames a holder, so that its renewals fail while its lease runs on. Only its release knows the new name.
-- KEYS: lock
-- ARGV: owner
-- Reply: {1} if it is a holder, or {0}

local lock, owner = KEYS[1], ARGV[1]
local renamed = REVOKED .. owner

local token, holder = read_lock(lock)
-- A repeat writes again, so that a replica has something to acknowledge.
if (holder == owner and token ~= RESERVED) or holder == renamed then
  local rest = string.match(redis.call('GET', lock), '^%d+ %S+(.*)')
  redis.call('SET', lock, token .. ' ' .. renamed .. rest, 'KEEPTTL')
  return {1}
elseif token ~= SHARED then
  return {0}
end

for _, kind in ipairs({'', 't ', 'n '}) do
  local score = redis.call('ZSCORE', lock, kind .. owner) or redis.call('ZSCORE', lock, kind .. renamed)
  if score then
    redis.call('ZREM', lock, kind .. renamed)
    redis.call('ZADD', lock, score, kind .. renamed)
    redis.call('ZREM', lock, kind .. owner)
  end
end
keep_ttl_with_last_share(lock)
return {(tonumber(redis.call('ZSCORE', lock, renamed)) or 0) > now_micros() and 1 or 0}
