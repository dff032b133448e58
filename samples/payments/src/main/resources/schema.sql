create table if not exists stock (product text primary key, units int not null);

-- These primary keys still refuse a repeated order after Lockonce's record of it has expired.
create table if not exists purchase (
    order_no text primary key, product text not null, units int not null, cents bigint not null, card text not null);
create table if not exists booking (order_no text primary key, charge text not null, cents bigint not null);
create table if not exists shipment (order_no text primary key);
