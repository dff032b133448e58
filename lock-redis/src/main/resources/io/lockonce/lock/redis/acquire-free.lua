-- The fast path of acquire.lua, whose keys, arguments and reply it shares; see RedisScript.withFastPath.
-- It checks every run's epoch, and grants the exclusive locks that nobody holds or awaits.
local width = #KEYS / RUNS
local indexed = width == 6

local groups, traces = {}, {}
for run = 1, RUNS do
  local k = (run - 1) * width
  groups[2 * run - 1], groups[2 * run] = KEYS[k + 5], KEYS[k + 3]
  traces[3 * run - 2], traces[3 * run - 1], traces[3 * run] = KEYS[k + 1], KEYS[k + 2], KEYS[k + 4]
end
local stored = redis.call('MGET', unpack(groups))
local all_free = redis.call('EXISTS', unpack(traces)) == 0

local time = redis.call('TIME')
local now_text = time[1] .. string.sub('00000' .. time[2], -6)
local now = tonumber(now_text)

-- Returns the time in microseconds, or the group's last token plus one if that is higher; as a number and as text.
local function token_after(last)
  -- Numbers of one length compare as text does, which is cheaper than reading them.
  if not last or (#last == #now_text and last < now_text) or (tonumber(last) or 0) < now then
    return now, now_text
  end
  return last + 1, string.format('%.0f', last + 1)
end

local seen, writes, expiries = {}, {}, {}
for run = 1, RUNS do
  local k, a = (run - 1) * width, (run - 1) * 5
  local lock, owner, lease = KEYS[k + 1], ARGV[a + 1], ARGV[a + 2]
  if stored[2 * run - 1] ~= ARGV[a + 5] then
    REPLIES[run] = {-1}
  elseif ARGV[a + 4] == '1' and not seen[lock]
      and (all_free or (RUNS > 1 and redis.call('EXISTS', lock, KEYS[k + 2], KEYS[k + 4]) == 0)) then
    local token, text = token_after(stored[2 * run])
    local value, w = text .. ' ' .. owner, #writes
    writes[w + 1], writes[w + 2] = KEYS[k + 3], text
    if indexed then
      expiries[lease] = expiries[lease] or string.format('%d', now / 1000 + 1 + lease)
      writes[w + 3], writes[w + 4] = lock, value .. ' @' .. expiries[lease]
      redis.call('ZADD', KEYS[k + 6], expiries[lease], lock)
    else
      redis.call('SET', lock, value, 'PX', lease)
    end
    REPLIES[run] = {token}
  end
  seen[lock] = true
end
if writes[1] then
  redis.call('MSET', unpack(writes))
end
