-- Reply: {1}, or {0, the channel that announces a release, Redisson's name for the holder if there is one}

if redis.call('HEXISTS', lock, own) == 0 then
  local taken = redis.call('EXISTS', lock) == 1 and redis.call('HEXISTS', lock, thread) == 0
  if taken or redis.pcall('EXISTS', cancelled) == 1 then
    return {0, channel, redis.call('HKEYS', lock)[1]}
  end
  redis.call('HINCRBY', lock, thread, 1)
  redis.call('HSET', lock, own, 1)
end
extend()
return {1}
