-- Reads and writes the two structures of a lock; put in front of every lock script.
-- No script may start with a shebang, or Redis would refuse even a release when it is out of memory.
--   lock:  a string "<token> <owner>". Token 0 marks a reservation, which its owner has yet to take up.
--          A holder whose release has been forced has a mark before its owner.
--          While the key is shared it is a sorted set instead: see shares.lua.
--   queue: a hash from owner to "<arrival> <expiry> <channel>", in microseconds of the server's clock. A waiter that
--          shares adds " <limit>", and then " <owner>" of an exclusive waiter that it has found ahead of it.

-- With an INDEX, no key gets a TTL, since the server could evict it. A string then ends in " @<expiry in ms>".
-- Each such key is in the INDEX, except for one lock that the string UNINDEXED may name, which saves two commands.
local RESERVED = '0'
local REVOKED = '!'
local SHARED = 'shared'
local EXCLUSIVE = 1
local RESERVATION_MS = 1000
local WAITER_MS = 2000

-- Lua's own conversion would keep only 14 digits.
local function digits(number)
  return string.format('%.0f', number)
end

local function now_micros()
  local time = redis.call('TIME')
  return time[1] * 1000000 + time[2]
end

local function expiry_after(millis)
  return math.ceil(now_micros() / 1000) + millis
end

-- Out of memory, Redis lets a script add data only after it has written. This counts, for a key that has no TTL.
local function allow_writes(key)
  redis.call('PERSIST', key)
end

local function set_expiring(key, value, millis)
  if INDEX then
    local expiry = expiry_after(millis)
    redis.call('SET', key, value .. ' @' .. digits(expiry))
    redis.call('ZADD', INDEX, expiry, key)
  else
    redis.call('SET', key, value, 'PX', millis)
  end
end

-- For a hash or a sorted set, whose entries hold their own expiries.
local function expire_at(key, millis)
  if INDEX then
    redis.call('PERSIST', key)
    redis.call('ZADD', INDEX, millis, key)
  else
    redis.call('PEXPIREAT', key, digits(millis))
  end
end

-- Sets the lease of an exclusive lock in the way that it was first set, and so needs no index.
local function extend_lock(lock, lease)
  local value = string.match(redis.call('GET', lock), '^(.*) @%d+$')
  if value then
    allow_writes(lock)
    redis.call('SET', lock, value .. ' @' .. digits(expiry_after(lease)))
  else
    redis.call('PEXPIRE', lock, lease)
  end
end

-- Returns the token and the owner; SHARED and '?' for a key of another type; or nothing if the key is free.
local function read_lock(lock)
  local value = redis.pcall('GET', lock)
  if type(value) == 'table' then
    if string.find(value.err, 'WRONGTYPE', 1, true) then
      return SHARED, '?'
    end
    -- Raises the error in the server's own words.
    value = redis.call('GET', lock)
  end
  if not value then
    return nil, nil
  end
  local expiry = string.match(value, ' @(%d+)$')
  if expiry and expiry * 1000 < now_micros() then
    redis.call('DEL', lock)
    return nil, nil
  end
  local token, owner = string.match(value, '^(%d+) (%S+)')
  -- A value in an unknown form still means that the key is taken.
  return token, owner or '?'
end

local function parse_waiter(owner, entry)
  local arrival, expiry, channel, limit, behind = string.match(entry, '^(%d+) (%d+) (%S+) ?(%d*) ?(%S*)')
  return {
    owner = owner, arrival = tonumber(arrival), expiry = tonumber(expiry), channel = channel,
    limit = tonumber(limit) or EXCLUSIVE, behind = behind
  }
end

-- Returns the waiters that have asked lately, first in line first, and the owners of those that have not.
local function read_queue(queue, now)
  local fields, live, stale = redis.call('HGETALL', queue), {}, {}
  for i = 1, #fields, 2 do
    local waiter = parse_waiter(fields[i], fields[i + 1])
    if waiter.expiry > now then
      live[#live + 1] = waiter
    else
      stale[#stale + 1] = waiter.owner
    end
  end
  table.sort(live, function(a, b) return a.arrival < b.arrival end)
  return live, stale
end

-- Returns the waiters that have asked lately, first in line first, and removes the others.
local function prune_queue(queue)
  if redis.call('EXISTS', queue) == 0 then
    return {}
  end
  local live, stale = read_queue(queue, now_micros())
  for _, owner in ipairs(stale) do
    redis.call('HDEL', queue, owner)
  end
  return live
end

-- The details are the entry's fields from the channel on.
local function enqueue(queue, owner, details, now)
  local entry = redis.call('HGET', queue, owner)
  local arrival = entry and string.match(entry, '^%d+') or digits(now)
  redis.call('HSET', queue, owner, arrival .. ' ' .. digits(now + WAITER_MS * 1000) .. ' ' .. details)
  expire_at(queue, math.ceil(now / 1000) + WAITER_MS)
end

-- Only a hint, and an ACL may forbid it.
local function wake(lock, waiter)
  redis.pcall('PUBLISH', waiter.channel, lock)
end

-- Keeps a free lock for an exclusive waiter. It is not granted outright, because the waiter could not tell when that
-- lease had begun, and a dead one would block the key for all of it.
local function reserve(lock, queue, waiter)
  redis.call('HDEL', queue, waiter.owner)
  set_expiring(lock, RESERVED .. ' ' .. waiter.owner, RESERVATION_MS)
  wake(lock, waiter)
end

-- Returns the owner of the first waiter for a free lock, having reserved it for one that is exclusive.
local function reserve_for_next(lock, queue)
  local first = prune_queue(queue)[1]
  if first and first.limit == EXCLUSIVE then
    reserve(lock, queue, first)
  end
  return first and first.owner
end

-- Returns who keeps an exclusive owner out, having queued it if it gave a channel; or nil if it may take the lock.
local function rival_of(owner, channel, holder, lock, queue, cancelled)
  if redis.call('EXISTS', queue, cancelled) > 0 then
    if redis.call('EXISTS', cancelled) == 1 then
      return '?'
    end
    holder = holder or reserve_for_next(lock, queue)
  end
  if not holder or holder == owner then
    return nil
  end
  if channel ~= '' then
    enqueue(queue, owner, channel, now_micros())
  end
  return holder
end
