-- Returns the time in ms at which a record that has no TTL expires, or nil if it is kept for ever.
local function expiry_of(key)
  if redis.call('TYPE', key).ok == 'hash' then
    return tonumber(redis.call('HGET', key, 'expiry'))
  end
  return tonumber(string.match(redis.call('GETRANGE', key, 0, 500), '^2|[^|]*|[^|]*|[^|]*|[^|]*|(%d+)|') or '')
end
