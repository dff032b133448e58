-- Reads and writes a lock; put in front of every lock script.
-- No script may start with a shebang, or Redis would refuse even a release when it is out of memory.
--   lock:  a string "<token> <owner>". Token 0 marks a reservation, which its owner has yet to take up.
--          A holder whose release has been forced has a mark before its owner.
--          While the key is shared it is a sorted set instead: see shares.lua.

-- With an INDEX, no key gets a TTL, since the server could evict it. A string then ends in " @<expiry in ms>".
-- Each such key is in the INDEX, except for one lock that the string UNINDEXED may name, which saves two commands.
local RESERVED = '0'
local REVOKED = '!'
local SHARED = 'shared'
local EXCLUSIVE = 1
local READER = 2147483647
local RESERVATION_MS = 1000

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
