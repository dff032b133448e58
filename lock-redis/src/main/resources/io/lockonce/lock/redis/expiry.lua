-- Returns the time in ms at which a lock, a queue or a cancel mark that has no TTL ends, or nil. A queue's order has
-- only times that are past, so it goes once the index says that it is due.
local function expiry_of(key)
  local kind = redis.call('TYPE', key).ok
  if kind == 'string' then
    return tonumber(string.match(redis.call('GET', key), ' @(%d+)$') or '')
  elseif kind == 'zset' then
    return math.ceil(redis.call('ZRANGE', key, -1, -1, 'WITHSCORES')[2] / 1000)
  end
  local last = 0
  for _, entry in ipairs(redis.call('HVALS', key)) do
    last = math.max(last, tonumber(string.match(entry, '^%d+ (%d+)')))
  end
  return math.ceil(last / 1000)
end
