-- Reports whether a node may vote. If it is empty or has restarted, this starts the time that it must wait.
-- KEYS: node
-- Reply: {1 if it votes or 0, last token or floor, since, the time in microseconds, uptime in ms}

local node = KEYS[1]
local run, uptime = this_run()
local now = now_micros()
local record = redis.call('HMGET', node, 'run', 'since', 'fence', 'floor')
local since, fence, floor = tonumber(record[2]), tonumber(record[3]), tonumber(record[4]) or 0

if record[1] ~= run then
  -- Without a record it may have been flushed just now, however long it has been up.
  since = record[1] and now - uptime * 1000 or now
  floor, fence = fence or floor, nil
  redis.call('DEL', node)
  redis.call('HSET', node, 'run', run, 'since', digits(since), 'floor', digits(floor))
end
return {fence and 1 or 0, fence or floor, since, now, uptime}
