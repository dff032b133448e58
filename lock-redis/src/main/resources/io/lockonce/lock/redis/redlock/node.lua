-- Reads a RedLock node's record of itself; put after layout.lua in front of every RedLock script.
--   node: a hash of run (the server's run id), since (when it was found empty or restarted, in microseconds), and
--         either fence (the last token) if the node votes, or floor (a token that an earlier run had reached).
--   lock: as in layout.lua, followed by the number of the owner's attempt and the time of its first vote. Token 1
--         marks a vote with no token yet.

local NO_TOKEN = '1'

-- Returns the run id and the uptime in ms, rounded down.
local function this_run()
  local info = redis.pcall('INFO', 'server')
  if type(info) ~= 'string' then
    error('A RedLock node must allow INFO, or a restart that forgets locks would go unnoticed')
  end
  local seconds = tonumber(string.match(info, 'uptime_in_seconds:(%d+)')) or 0
  return string.match(info, 'run_id:(%w+)'), math.max(0, seconds - 1) * 1000
end

-- Returns the last token, or nil if the node may not vote. The run id is checked because a node that restarts from a
-- snapshot still has its record, but has lost the newer locks.
local function fence_if_voting(node)
  local record = redis.call('HMGET', node, 'run', 'fence')
  if record[2] and record[1] == this_run() then
    return tonumber(record[2])
  end
end

local function attempt_of(lock)
  return tonumber(string.match(redis.call('GET', lock) or '', '^%d+ %S+ (%d+)')) or 0
end

-- read_lock must have come first, since it removes a lock that has expired.
local function write_lock(lock, token, owner, attempt, lease)
  local since = string.match(redis.call('GET', lock) or '', '^%d+ %S+ %d+ (%d+)') or digits(now_micros())
  set_expiring(lock, token .. ' ' .. owner .. ' ' .. digits(attempt) .. ' ' .. since, lease)
end
