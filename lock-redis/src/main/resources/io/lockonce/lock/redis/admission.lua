-- Decides which waiters may join a lock that is free or shared; put after queue.lua and shares.lua.

-- Tells whether the owner, the holders and the waiters ahead of it are no more than the lowest limit among them.
local function fits(owner, limit, lock, queue, now)
  local count, lowest = count_shares(lock)
  count, lowest = count + 1, math.min(lowest, limit)
  if count > lowest or not has_waiters(queue) then
    return count <= lowest
  end
  local arrival = string.match(redis.call('HGET', queue.waiters, owner) or '', '^%d+') or 'inf'
  local function fits_behind(readers)
    for waiter in waiters_before(arrival, readers, queue, now) do
      count, lowest = count + 1, math.min(lowest, waiter.limit)
      if count > lowest then
        return false
      end
    end
    return true
  end
  -- The readers ahead count only against somebody's limit.
  return fits_behind(false) and (lowest == READER or fits_behind(true))
end

-- Tells whether the owner may take a share. If not, it has been queued if it gave a channel.
local function may_share(owner, limit, channel, held_exclusively, lock, queue, cancelled)
  if redis.call('EXISTS', cancelled) == 1 then
    return false
  end
  local now = now_micros()
  local admitted = not held_exclusively and fits(owner, limit, lock, queue, now)
  if not admitted and channel ~= '' then
    enqueue(queue, owner, channel, limit, now)
  end
  return admitted
end

-- Wakes the waiters that can enter a lock that is free or has been pruned. Those that share need no reservation, since
-- their places in the queue count against everyone behind them.
local function wake_fitting(lock, queue, shared, reader_left)
  local count, lowest, woken, other = 0, READER, {}, nil
  if shared then
    count, lowest = count_shares(lock)
  end
  for waiter in waiters_in_line(queue) do
    count, lowest = count + 1, math.min(lowest, waiter.limit)
    if reader_left and lowest == READER then
      -- One reader has not kept another out, so only a permit behind the waiting readers can have come to fit.
      other = other or waiters_before('inf', false, queue, now_micros())()
      if not other or count >= other.limit then
        return
      end
    elseif count > lowest then
      return
    elseif waiter.limit == EXCLUSIVE then
      reserve(lock, queue, waiter)
      return
    elseif not woken[waiter.channel] then
      woken[waiter.channel] = true
      wake(lock, waiter)
    end
  end
end
