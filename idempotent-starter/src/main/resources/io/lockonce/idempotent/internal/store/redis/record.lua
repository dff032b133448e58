-- Reads and writes a record; put in front of every record script. KEYS[1] is always the record.
-- Format 2 is the string 2|owner|fingerprint|user|lease|expiry|body. The lease is empty once the call has completed.
-- Before that it is 'at' and the time (ms) at which it ends, or 'ttl' and the TTL that the key then has, which needs no
-- clock to write. The expiry is the time at which the record lapses, or empty if the key's TTL says that.
-- Format 1 is a hash of format, owner, fingerprint and user, with lease_end (ms) while it runs and result once complete.
-- With an INDEX, no key gets a TTL, since the server could evict it. A hash then has a field expiry too.
-- The body of an unfinished record is its progress, if it has any. It starts with 13 digits of time and 9 of revision.
-- KEYS[2] is a sorted set that lists such records, from that time and the key to when they expire.
-- Without it, a script replies {-1} where it finds or would write such a record, and writes nothing.
local key, list = KEYS[1], KEYS[2]

-- The progress and expiry of the record that was last read.
local progress, kept_until = '', '0'

local function now_millis()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function read_hash()
  local f = redis.call('HMGET', key, 'format', 'owner', 'fingerprint', 'user', 'lease_end', 'result', 'expiry')
  if f[1] ~= '1' then
    return {0}
  elseif f[7] and tonumber(f[7]) <= now_millis() then
    return {}
  end
  local state = f[6] and 'COMPLETED' or tonumber(f[5]) > now_millis() and 'RUNNING' or 'OUTCOME_UNKNOWN'
  return {1, state, f[2], f[3], f[4], f[6] or ''}
end

-- Returns {format, state, owner, fingerprint, user, body}, only {format} for an unknown one, or {} if there is no
-- record. With 'unfinished', that is the state of a record whose lease the caller has no need to judge.
local function read(unfinished)
  local value = redis.pcall('GET', key)
  if not value then
    return {}
  elseif type(value) == 'table' then
    return read_hash()
  end
  local owner, fingerprint, user, clock, lease, expiry, body =
    string.match(value, '^2|([^|]*)|([^|]*)|([^|]*)|(%a*)(%d*)|(%d*)|()')
  if not owner then
    return {tonumber(string.match(value, '^%d+')) or 0}
  elseif expiry ~= '' and tonumber(expiry) <= now_millis() then
    return {}
  end
  local state = clock == '' and 'COMPLETED' or unfinished
  if not state then
    local left = clock == 'ttl' and redis.call('PTTL', key) - lease or lease - now_millis()
    state = left > 0 and 'RUNNING' or 'OUTCOME_UNKNOWN'
  end
  body = string.sub(value, body)
  if clock ~= '' and body ~= '' then
    progress, kept_until = body, expiry
  end
  return {2, state, owner, fingerprint, user, body}
end

if not list and read('RUNNING') and progress ~= '' then
  return {-1}
end

-- Out of memory, Redis lets a script add data only after it has written, so this comes before a rewrite.
local function allow_writes()
  redis.call('PERSIST', key)
end

local function unlist()
  if progress ~= '' then
    redis.call('ZREM', list, string.sub(progress, 1, 13) .. key)
  end
end

-- It is kept at least as long as kept_until says.
local function write_progress(head, lease, body, keep)
  local now = now_millis()
  local forever = keep == 'never' or kept_until == ''
  local expiry = forever and '' or string.format('%.0f', math.max(now + keep, tonumber(kept_until)))
  redis.call('SET', key, head .. string.format('at%.0f', now + lease) .. '|' .. expiry .. '|' .. body)
  redis.call('ZADD', list, forever and '+inf' or expiry, string.sub(body, 1, 13) .. key)
  for _, expired in ipairs(redis.call('ZRANGEBYSCORE', list, 0, string.format('%.0f', now), 'LIMIT', 0, 10)) do
    redis.call('ZREM', list, expired)
  end
  if INDEX and not forever then
    redis.call('ZADD', INDEX, expiry, key)
  elseif not forever then
    redis.call('PEXPIRE', key, string.format('%.0f', expiry - now))
  end
end

-- The lease is in ms, or nil for a call that has completed.
local function write(owner, fingerprint, user, lease, body, keep)
  local head = '2|' .. owner .. '|' .. fingerprint .. '|' .. user .. '|'
  if lease and body ~= '' then
    write_progress(head, lease, body, keep)
    return
  end
  unlist()
  if keep ~= 'never' and not INDEX then
    redis.call('SET', key, head .. (lease and string.format('ttl%.0f', keep - lease) or '') .. '||' .. body, 'PX', keep)
    return
  end
  local now = now_millis()
  local expiry = keep == 'never' and '' or string.format('%.0f', now + keep)
  redis.call('SET', key, head .. (lease and string.format('at%.0f', now + lease) or '') .. '|' .. expiry .. '|' .. body)
  if expiry ~= '' then
    redis.call('ZADD', INDEX, expiry, key)
  end
end

-- Sets when a format 1 record expires. The key must have no TTL, as after allow_writes.
local function keep_hash_for(millis)
  if millis ~= 'never' and INDEX then
    local expiry = string.format('%.0f', now_millis() + millis)
    redis.call('HSET', key, 'expiry', expiry)
    redis.call('ZADD', INDEX, expiry, key)
    return
  end
  redis.call('HDEL', key, 'expiry')
  if millis ~= 'never' then
    redis.call('PEXPIRE', key, millis)
  end
end

