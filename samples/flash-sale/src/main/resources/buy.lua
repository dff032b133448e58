-- Takes one item for a buyer who has none, and queues the order.
-- KEYS: the sale's stock, its buyers (a hash from buyer to order id), the stream of orders
-- ARGV: buyer, id for a new order, id of the sale
-- Reply: the id of the buyer's order, '0' if sold out, or '-1' if the sale is not open. Ids stay text, since they are
--        too long for a Lua number.
local earlier = redis.call('HGET', KEYS[2], ARGV[1])
if earlier then
  return earlier
end
local stock = tonumber(redis.call('GET', KEYS[1]))
if not stock then
  return '-1'
elseif stock <= 0 then
  return '0'
end
redis.call('DECR', KEYS[1])
redis.call('HSET', KEYS[2], ARGV[1], ARGV[2])
redis.call('XADD', KEYS[3], '*', 'id', ARGV[2], 'sale', ARGV[3], 'buyer', ARGV[1])
return ARGV[2]
