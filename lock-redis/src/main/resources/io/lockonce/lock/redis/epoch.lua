-- Finds out whether a group of keys has lost data, and keeps its grace period. Put after layout.lua.
--   epoch: a string "<began> <run>": when the group last started anew, in microseconds, and on which run of a server.
--          In a grace period " <ends> <token>" follows, where the token is what the group's last token would be if
--          nobody had been granted a lock since the loss. No acquire matches it then.
-- KEYS: epoch, last token of the group, ...
-- ARGV: the epoch that the caller knew (empty at first contact), the grace period in ms, a token that it has seen, ...
local UNKNOWN_RUN = '-'

local function this_run()
  local info = redis.pcall('INFO', 'server')
  return type(info) == 'string' and string.match(info, 'run_id:(' .. string.rep('%w', 12) .. ')') or UNKNOWN_RUN
end

-- Returns the epoch, whether it is in its grace period, and whether nobody has been granted a lock since it began.
local function check_epoch(always_ask_run)
  local known, grace, seen = ARGV[1], ARGV[2] * 1000, tonumber(ARGV[3])
  local now, stored = now_micros(), redis.call('GET', KEYS[1])
  local last = tonumber(redis.call('GET', KEYS[2])) or 0
  local began, run, ends, expected = string.match(stored or '', '^(%d+) (%S+) ?(%d*) ?(%d*)$')
  ends, expected = tonumber(ends) or 0, tonumber(expected) or 0

  if not began then
    began, run = digits(now), this_run()
  elseif run ~= UNKNOWN_RUN and (always_ask_run or ends == 0) then
    -- A snapshot or a replica has the epoch, and may lack the latest locks all the same.
    local current = this_run()
    if current ~= run and current ~= UNKNOWN_RUN then
      began, run, ends, expected = digits(now), current, now + grace, last
    end
  end
  local epoch = began .. ' ' .. run
  if known ~= '' and known ~= epoch then
    -- Whoever began this epoch may have been new, and so have taken the server for new too.
    ends = math.max(ends, math.min(tonumber(began), now) + grace)
  end

  -- A last token below the caller's own is from an old snapshot.
  local in_grace, untouched = ends > now, last == expected or last < seen
  local raise = in_grace and seen > last
  local value = in_grace and epoch .. ' ' .. digits(ends) .. ' ' .. digits(raise and untouched and seen or expected) or epoch
  if value ~= stored or raise then
    allow_writes(KEYS[1])
    redis.call('SET', KEYS[1], value)
  end
  if raise then
    redis.call('SET', KEYS[2], digits(seen))
  end
  return epoch, in_grace, untouched
end

