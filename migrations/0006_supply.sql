-- Inbounds, kits, locations that are not for sale, late shipments, and the order of claims.

-- Not columns of `locations`, which an earlier release reads whole. They change only together with its version.
create table location_terms (
    location text collate "C" primary key references locations,
    sellable boolean not null,
    metadata json
);

create view location_row as
select locations.*, coalesce(sellable, true) as sellable, metadata from locations left join location_terms using (location);

-- The SKUs that have stock to show: not retired ones, and not kits.
create view listed_stock as
select * from stock_row where terms is null or coalesce(terms::json->'retired', terms::json->'components') is null;

-- `items` has no row until an item is first written.
create view item_row as
select sku, low_stock_threshold, name, metadata, items.version, terms_of(levels)->'not_for_sale' is null as sellable,
       terms_of(levels)->'retired' is not null as is_retired
from stock left join items using (sku);

-- An inbound changes only under the locks of all its SKUs, and never loses one.
create table inbounds (
    created_at timestamptz not null,
    expected_at timestamptz,
    version bigint not null,
    open boolean not null,
    presell boolean not null,
    id text collate "C" primary key,
    location text collate "C" not null,
    source text collate "C",
    lines json not null
);
create index on inbounds (open, created_at);
create index on inbounds (location, open, created_at);

create table inbound_skus (
    created_at timestamptz not null,
    open boolean not null,
    id text collate "C" not null,
    sku text collate "C" not null,
    primary key (id, sku)
);
create index on inbound_skus (sku, open, created_at);

-- For listing kits, and finding those that use a SKU. Carts go by the copy in the kit's `stock` row.
create table kits (
    sku text collate "C" primary key references stock,
    skus text[] collate "C" not null,
    components json not null
);
create index on kits using gin (skus);

-- Units that left at `shipped_at`, and whose movement has the later time `recorded_at`.
create table late_shipments (
    serial bigint generated always as identity primary key,
    shipped_at timestamptz not null,
    recorded_at timestamptz not null,
    units bigint not null,
    sku text collate "C" not null,
    location text collate "C" not null
);
create index on late_shipments (sku, recorded_at);

-- The order of claims ------------------------------------------------------------------------------------------------
--
-- It matters only where a shelf does not cover its claims. So a SKU has queues from the first time that one of its
-- shelves falls short, until it has no claims left. They follow its journal, and change only under its lock.

create table claim_queues (
    -- The journal has been followed up to here.
    version bigint not null,
    -- False if the SKU had so many claims at the start that the oldest were left out. Those stand before all others.
    is_whole boolean not null,
    sku text collate "C" primary key
) with (fillfactor = 50);

-- `place` is the version of the movement that made the claim, or below zero for one that was made before the queue.
create table claims (
    place bigint not null,
    units bigint not null,
    sku text collate "C" not null,
    location text collate "C" not null,
    id text collate "C" not null,
    primary key (sku, location, place)
);
create index on claims (id);

-- Sums of claims, so that what stands behind one is a few hundred rows however long its queue is.
create table claim_blocks (
    block bigint not null,
    units bigint not null,
    sku text collate "C" not null,
    location text collate "C" not null,
    primary key (sku, location, block)
) with (fillfactor = 50);

create function block_of(place bigint) returns bigint language sql immutable as $$ select place >> 9 $$;
create function start_of(block bigint) returns bigint language sql immutable as $$ select block << 9 $$;

-- How far a shelf reaches into its queue: it covers every claim before `frontier`. The worker has looked for orders that
-- are ready among those before `checked`.
create table claim_fronts (
    frontier bigint not null,
    checked bigint not null,
    -- How often the frontier has moved back.
    setbacks bigint not null,
    is_short boolean not null,
    sku text collate "C" not null,
    location text collate "C" not null,
    primary key (sku, location)
) with (fillfactor = 50);
create index on claim_fronts (sku) where checked < frontier;

-- Orders that are owed an `order.ready`.
create table waiting_orders (id text collate "C" primary key);

create or replace view order_row as
select id, version, open, sku, customer, reference, created_at, lines::text, metadata::text,
       (select true from waiting_orders waiting where waiting.id = orders.id) as is_waiting
from orders;

-- Queues a SKU's holds and open orders by when they were reserved: the newest `most` from each table that lists them.
create function start_claims(its text, most integer) returns void language plpgsql as $$
declare
    ids text[] := array(
        (select id from reservations where sku = its and state = 'held' order by created_at desc limit most)
        union (select id from reservation_skus where sku = its and state = 'held' order by created_at desc limit most)
        union (select id from orders where sku = its and open order by created_at desc limit most)
        union (select id from order_skus where sku = its and open order by created_at desc limit most));
begin
    insert into claim_queues (sku, version, is_whole)
    values (its, coalesce((select max(version) from journal where sku = its), 0), most is null or cardinality(ids) < most);

    insert into claims (sku, location, id, units, place)
    select its, line.location, r.id, sum(line.quantity - coalesce(line.shipped + line.cancelled, 0)) as units,
           -row_number() over (order by r.created_at desc, r.id desc)
    from reservations r,
         json_to_recordset(unwrapped(coalesce((select lines from orders where id = r.id), r.lines), 'lines'))
             as line(sku text, location text, quantity bigint, shipped bigint, cancelled bigint)
    where r.id = any(ids) and line.sku = its and line.quantity > coalesce(line.shipped + line.cancelled, 0)
    group by r.id, line.location;

    insert into claim_blocks (sku, location, block, units)
    select its, location, block_of(place), sum(units) from claims where sku = its group by 2, 3;
end $$;

create type claim_move as (place bigint, location text collate "C", id text collate "C", growth bigint, on_hand bigint);

-- A claim ships its oldest units from its own shelf, and otherwise gives up its newest, as in `Queue::follow`.
create function lower_claim(its text, move claim_move) returns void language plpgsql as $$
declare
    claim record;
    owed bigint := -move.growth;
    taken bigint;
begin
    for claim in
        select * from (select * from claims where id = move.id offset 0) own
        where sku = its and location = move.location and place < move.place
        order by case when move.on_hand < 0 then place else -place end
    loop
        taken := least(owed, claim.units);
        if taken = claim.units then
            delete from claims where (sku, location, place) = (its, claim.location, claim.place);
        else
            update claims set units = units - taken where (sku, location, place) = (its, claim.location, claim.place);
        end if;
        delete from claim_blocks where (sku, location, block) = (its, claim.location, block_of(claim.place)) and units = taken;
        update claim_blocks set units = units - taken where (sku, location, block) = (its, claim.location, block_of(claim.place));
        owed := owed - taken;
        exit when owed = 0;
    end loop;
end $$;

-- The place of the oldest claim that a shelf does not cover, if it lacks so many units.
create function frontier_of(its text, shelf text, lacking bigint) returns bigint language plpgsql stable as $$
declare
    reached record;
begin
    select block, total - units as behind into reached
    from (select block, units, sum(units) over (order by block desc) as total
          from claim_blocks where sku = its and location = shelf order by block desc) blocks
    where total >= lacking limit 1;
    if not found then
        return coalesce((select min(place) from claims where sku = its and location = shelf), 0);
    end if;
    return (select place
            from (select place, sum(units) over (order by place desc) as total from claims
                  where sku = its and location = shelf
                    and place >= start_of(reached.block) and place < start_of(reached.block + 1)
                  order by place desc) block
            where reached.behind + total >= lacking limit 1);
end $$;

-- Orders whose units a shelf no longer covers begin to wait.
create function move_frontier(its text, shelf text, lacking bigint, next_place bigint) returns void language plpgsql as $$
declare
    front claim_fronts := (select f from claim_fronts f where sku = its and location = shelf);
    was_at bigint := case when front.is_short then front.frontier else next_place end;
    now_at bigint := case when lacking > 0 then frontier_of(its, shelf, lacking) else next_place end;
begin
    if now_at < was_at then
        insert into waiting_orders
        select id from claims
        where sku = its and location = shelf and place >= now_at and place < was_at
          and exists (select from orders where orders.id = claims.id)
        on conflict do nothing;
    end if;
    insert into claim_fronts as f (sku, location, frontier, checked, setbacks, is_short)
    values (its, shelf, now_at, now_at, 0, lacking > 0)
    on conflict (sku, location) do update set frontier = now_at, checked = least(f.checked, now_at),
        setbacks = f.setbacks + (now_at < was_at)::integer, is_short = lacking > 0;
end $$;

-- Brings a SKU's queues up to its journal, which an earlier release may have added to as well.
create function follow_claims(its text) returns void language plpgsql as $$
declare
    followed bigint := (select version from claim_queues where sku = its);
    latest bigint := coalesce((select max(version) from journal where sku = its), 0);
    moves claim_move[] := array(
        select row(m->>0, m->>3, m->>2, (m->>6)::bigint + (m->>7)::bigint, m->>5)::claim_move
        from journal, json_array_elements(movements::json) as m
        where sku = its and version > followed order by (m->>0)::bigint);
    move claim_move;
begin
    with joined as (
        insert into claims (sku, location, id, units, place)
        select its, location, id, growth, place from unnest(moves) where growth > 0
        returning location, place, units)
    insert into claim_blocks as b (sku, location, block, units)
    select its, location, block_of(place), sum(units) from joined group by 2, 3
    on conflict (sku, location, block) do update set units = b.units + excluded.units;

    foreach move in array moves loop
        if move.growth < 0 then
            perform lower_claim(its, move);
        end if;
    end loop;

    -- Claims that join the back of a shelf that is short already leave its frontier where it is.
    perform move_frontier(its, l.location, l.held + l.committed - l.on_hand, latest + 1)
    from levels l left join claim_fronts f on f.sku = its and f.location = l.location
    where l.sku = its and case
        when f.is_short then l.location in (select location from unnest(moves) m where m.growth < 0 or m.on_hand <> 0)
        else l.held + l.committed > l.on_hand
    end;
    update claim_queues set version = latest where sku = its;
end $$;

create type claim_place as (sku text, location text, id text, units bigint, behind bigint);

-- The claims of some holds and orders, in their order, each with the units that stand behind it.
create function places_of(ids text[]) returns claim_place[]
language plpgsql stable
set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off
as $$
begin
    return array(
        select row(c.sku, c.location, c.id, c.units,
            (select coalesce(sum(units), 0) from claim_blocks b
             where b.sku = c.sku and b.location = c.location and b.block > block_of(c.place))
            + (select coalesce(sum(units), 0) from claims later
               where later.sku = c.sku and later.location = c.location
                 and later.place > c.place and later.place < start_of(block_of(c.place) + 1)))::claim_place
        from (select * from claims where id = any(ids) offset 0) c order by c.sku, c.location, c.place);
end $$;

-- Gives how many SKUs with no claims left it took the queues from.
create function end_empty_queues(most integer) returns integer language plpgsql as $$
declare
    skus text[] := array(
        select sku from stock where sku = any(array(
            select sku from claim_queues q where not exists (select from claims where sku = q.sku) limit most))
          and held + committed = 0
        for no key update skip locked);
begin
    delete from claim_fronts where sku = any(skus);
    delete from claim_blocks where sku = any(skus);
    delete from claims where sku = any(skus);
    delete from claim_queues where sku = any(skus);
    return cardinality(skus);
end $$;

-- Backorders that were taken before this migration.
do $$
declare
    its text;
begin
    for its in
        select sku from stock
        where held + committed > 0 and exists (select from levels l where l.sku = stock.sku and l.held + l.committed > l.on_hand)
        order by sku for no key update
    loop
        perform start_claims(its, null);
        perform follow_claims(its);
    end loop;
end $$;
