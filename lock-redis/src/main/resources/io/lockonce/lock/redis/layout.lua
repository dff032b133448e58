-- Reads and writes the two structures of a lock; put in front of every lock script.
-- No script may start with a shebang, or Redis would refuse even a release when it is out of memory.
--   lock:  a string "<token> <owner>". Token 0 marks a reservation, which its owner has yet to take up.
--   queue: a hash from owner to "<arrival> <expiry> <channel>", in microseconds of the server's clock.

local RESERVED = '0'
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

local function parse_lock(value)
  if type(value) ~= 'string' then
    return nil, nil
  end
  local token, owner = string.match(value, '^(%d+) (%S+)')
  -- A value in an unknown form still means that the key is taken.
  return token, owner or '?'
end

local function read_lock(lock)
  return parse_lock(redis.call('GET', lock))
end

-- Returns the waiters that have asked lately, first in line first, and the owners of those that have not.
local function read_queue(queue, now)
  local fields, live, stale = redis.call('HGETALL', queue), {}, {}
  for i = 1, #fields, 2 do
    local arrival, expiry, channel = string.match(fields[i + 1], '^(%d+) (%d+) (%S+)')
    if tonumber(expiry) > now then
      live[#live + 1] = {owner = fields[i], arrival = tonumber(arrival), channel = channel}
    else
      stale[#stale + 1] = fields[i]
    end
  end
  table.sort(live, function(a, b) return a.arrival < b.arrival end)
  return live, stale
end

local function enqueue(queue, owner, channel, now)
  local entry = redis.call('HGET', queue, owner)
  local arrival = entry and string.match(entry, '^%d+') or digits(now)
  redis.call('HSET', queue, owner, arrival .. ' ' .. digits(now + WAITER_MS * 1000) .. ' ' .. channel)
  redis.call('PEXPIRE', queue, WAITER_MS)
end

-- Keeps a free lock for the first waiter, and returns its owner. It is not granted outright, because the waiter could
-- not tell when that lease had begun, and a dead one would block the key for all of it.
local function reserve_for_next(lock, queue)
  if redis.call('EXISTS', queue) == 0 then
    return nil
  end
  local live, stale = read_queue(queue, now_micros())
  for _, owner in ipairs(stale) do
    redis.call('HDEL', queue, owner)
  end
  local first = live[1]
  if not first then
    return nil
  end
  redis.call('HDEL', queue, first.owner)
  redis.call('SET', lock, RESERVED .. ' ' .. first.owner, 'PX', RESERVATION_MS)
  -- Only a hint, and an ACL may forbid it.
  redis.pcall('PUBLISH', first.channel, lock)
  return first.owner
end

-- Returns who keeps the owner out, having queued it if it gave a channel; or nil if it may take the lock.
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
