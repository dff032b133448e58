-- Grants a whole batch of acquire.lua's runs with a few commands, if each asks for an exclusive lock of its own that is
-- free. Otherwise it writes nothing, and they run one by one. Keys, arguments and reply are as in merged.lua.
local function grant_all()
  local width, groups, traces, seen = #KEYS / RUNS, {}, {}, {}
  for run = 1, RUNS do
    local k = (run - 1) * width
    if ARGV[run * 5 - 1] ~= '1' or seen[KEYS[k + 1]] then
      return nil
    end
    seen[KEYS[k + 1]] = true
    groups[2 * run - 1], groups[2 * run] = KEYS[k + 6], KEYS[k + 3]
    if INDEXED then
      groups[2 * RUNS + run] = KEYS[k + 8]
    end
    traces[3 * run - 2], traces[3 * run - 1], traces[3 * run] = KEYS[k + 1], KEYS[k + 2], KEYS[k + 4]
  end
  if redis.call('EXISTS', unpack(traces)) > 0 then
    return nil
  end

  local stored, time = redis.call('MGET', unpack(groups)), redis.call('TIME')
  local token = time[1] .. string.sub('00000' .. time[2], -6)
  for run = 1, RUNS do
    -- Numbers of one length compare as text does.
    local epoch, last = stored[2 * run - 1], stored[2 * run]
    if epoch ~= ARGV[run * 5] or (last and (#last ~= #token or last >= token)) then
      return nil
    end
  end

  -- A script that fails keeps its writes. So no lock is written before its index entry and its group's last token.
  local now, writes, reply, expiries = tonumber(token), {}, {}, {}
  for run = 1, RUNS do
    local k, w, owner, lease = (run - 1) * width, #writes, ARGV[run * 5 - 4], ARGV[run * 5 - 3]
    writes[w + 1], writes[w + 2] = KEYS[k + 3], token
    if INDEXED then
      expiries[lease] = expiries[lease] or string.format('%d', now / 1000 + 1 + lease)
      writes[w + 3], writes[w + 4] = KEYS[k + 1], token .. ' ' .. owner .. ' @' .. expiries[lease]
      if stored[2 * RUNS + run] or seen[KEYS[k + 8]] then
        redis.call('ZADD', KEYS[k + 7], expiries[lease], KEYS[k + 1])
      else
        writes[w + 5], writes[w + 6], seen[KEYS[k + 8]] = KEYS[k + 8], KEYS[k + 1], true
      end
    end
    reply[2 * run - 1], reply[2 * run] = 1, now
  end
  redis.call('MSET', unpack(writes))
  if not INDEXED then
    for run = 1, RUNS do
      redis.call('SET', KEYS[(run - 1) * width + 1], token .. ' ' .. ARGV[run * 5 - 4], 'PX', ARGV[run * 5 - 3])
    end
  end
  return reply
end

local granted = grant_all()
if granted then
  return granted
end

