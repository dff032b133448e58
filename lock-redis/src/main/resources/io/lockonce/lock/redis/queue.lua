-- Reads and writes the waiters of a lock; put after layout.lua. A queue is a table with the names of two keys:
--   waiters: a hash from owner to "<arrival> <expiry> <channel>", in microseconds of the server's clock. A waiter that
--            shares adds " <limit>".
--   order:   a sorted set of the same owners, by arrival, so that no script reads more of a queue than its front. A
--            reader's arrival is negated, since readers do not keep each other out and can mostly be passed over.
-- Only the hash decides. Earlier releases write nothing else, so the order is made anew when the two differ.

local WAITER_MS = 2000
local LARGEST_PAGE = 256

local function parse_waiter(owner, entry)
  local arrival, expiry, channel, limit = string.match(entry, '^(%d+) (%d+) (%S+) ?(%d*)')
  return {
    owner = owner, arrival = tonumber(arrival), expiry = tonumber(expiry), channel = channel,
    limit = tonumber(limit) or EXCLUSIVE
  }
end

local function read_all_waiters(queue)
  local fields, all = redis.call('HGETALL', queue.waiters), {}
  for i = 1, #fields, 2 do
    all[#all + 1] = parse_waiter(fields[i], fields[i + 1])
  end
  return all
end

local function add_to_order(queue, owner, arrival, limit)
  redis.call('ZADD', queue.order, digits(limit == READER and -arrival or arrival), owner)
end

local function keep_for_waiters(key, now)
  expire_at(key, math.ceil(now / 1000) + WAITER_MS)
end

local function enqueue(queue, owner, channel, limit, now)
  local entry = redis.call('HGET', queue.waiters, owner)
  local arrival = entry and string.match(entry, '^%d+') or digits(now)
  local kind = limit == EXCLUSIVE and '' or ' ' .. digits(limit)
  redis.call('HSET', queue.waiters, owner, arrival .. ' ' .. digits(now + WAITER_MS * 1000) .. ' ' .. channel .. kind)
  keep_for_waiters(queue.waiters, now)
  add_to_order(queue, owner, tonumber(arrival), limit)
  keep_for_waiters(queue.order, now)
end

local function dequeue(queue, owner)
  redis.call('HDEL', queue.waiters, owner)
  redis.call('ZREM', queue.order, owner)
end

local function rebuild_order(queue)
  redis.call('DEL', queue.order)
  for _, waiter in ipairs(read_all_waiters(queue)) do
    add_to_order(queue, waiter.owner, waiter.arrival, waiter.limit)
  end
  keep_for_waiters(queue.order, now_micros())
end

-- It must come before the order is read.
local function has_waiters(queue)
  local count = redis.call('HLEN', queue.waiters)
  if count > 0 and count ~= redis.call('ZCOUNT', queue.order, '-inf', '+inf') then
    rebuild_order(queue)
  end
  return count > 0
end

-- Returns an iterator over the readers, or over all others, that arrived before that time (text, or 'inf'), first in
-- line first. It removes those that have not asked lately.
local function waiters_before(time, readers, queue, now)
  local command, last = readers and 'ZREVRANGEBYSCORE' or 'ZRANGEBYSCORE', (readers and '(-' or '(') .. time
  local owners, entries, size, position, live = {}, {}, 0, 0, 0
  return function()
    while true do
      if position == size then
        size, position = math.min(2 * size + 2, LARGEST_PAGE), 0
        owners = redis.call(command, queue.order, 0, last, 'LIMIT', live, size)
        entries = owners[1] and redis.call('HMGET', queue.waiters, unpack(owners))
      end
      local owner = owners[position + 1]
      if not owner then
        return nil
      end
      position = position + 1
      local waiter = entries[position] and parse_waiter(owner, entries[position])
      if not waiter then
        -- An earlier release has removed it, and may have added another in its place.
        rebuild_order(queue)
        size, position = 0, 0
      elseif waiter.expiry > now then
        live = live + 1
        return waiter
      else
        dequeue(queue, owner)
      end
    end
  end
end

-- Returns an iterator over the waiters that have asked lately, first in line first.
local function waiters_in_line(queue)
  if not has_waiters(queue) then
    return function() end
  end
  local now = now_micros()
  local readers, others = waiters_before('inf', true, queue, now), waiters_before('inf', false, queue, now)
  local reader, other
  return function()
    reader, other = reader or readers(), other or others()
    local first
    if reader and not (other and other.arrival <= reader.arrival) then
      first, reader = reader, nil
    else
      first, other = other, nil
    end
    return first
  end
end

-- Only a hint, and an ACL may forbid it.
local function wake(lock, waiter)
  redis.pcall('PUBLISH', waiter.channel, lock)
end

-- Keeps a free lock for an exclusive waiter. It is not granted outright, because the waiter could not tell when that
-- lease had begun, and a dead one would block the key for all of it.
local function reserve(lock, queue, waiter)
  dequeue(queue, waiter.owner)
  set_expiring(lock, RESERVED .. ' ' .. waiter.owner, RESERVATION_MS)
  wake(lock, waiter)
end

-- Returns the owner of the first waiter for a free lock, having reserved it for one that is exclusive.
local function reserve_for_next(lock, queue)
  local first = waiters_in_line(queue)()
  if first and first.limit == EXCLUSIVE then
    reserve(lock, queue, first)
  end
  return first and first.owner
end

-- Returns who keeps an exclusive owner out, having queued it if it gave a channel; or nil if it may take the lock.
local function rival_of(owner, channel, holder, lock, queue, cancelled)
  if redis.call('EXISTS', cancelled) == 1 then
    return '?'
  end
  holder = holder or reserve_for_next(lock, queue)
  if not holder or holder == owner then
    return nil
  end
  if channel ~= '' then
    enqueue(queue, owner, channel, EXCLUSIVE, now_micros())
  end
  return holder
end
