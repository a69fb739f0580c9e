-- Drops. A drop's row and its entries change only under its advisory lock, which unlike a row's lock writes nothing, so
-- a refusal costs no log. Which drop a SKU is in is kept in `stock.levels`.

-- Writes queue behind a wait for a table's lock, so give up soon. Earmark tries again.
set local lock_timeout = '1s';

create table drops (
    key bigint not null unique,
    opens_at timestamptz not null,
    closes_at timestamptz,
    opened_at timestamptz,
    closed_at timestamptz,
    max_per_customer bigint not null,
    hold_seconds bigint not null,
    drawn_entries integer,
    entries integer not null,
    endings integer not null,
    id text collate "C" primary key,
    seed text not null,
    skus text[] collate "C" not null,
    lines text not null
) with (fillfactor = 30);

-- Their entries are unreachable at once, and are pruned in steps.
create table deleted_drops (key bigint primary key);

create type entry_state as enum ('waiting', 'granted', 'withdrawn', 'lost');

-- An entry that was waiting at the close stays 'waiting' here. `turn` sorts in the order of serving: a 0 and the lot
-- for an entry in the draw, a 1 and its number for a later one, a 2 and its number for one withdrawn before the draw.
create table entries (
    drop_key bigint not null,
    created_at timestamptz not null,
    quantity bigint not null,
    number integer not null,
    state entry_state not null,
    -- For an entry in the draw, `draws` has it.
    place integer,
    ending integer,
    id text collate "C" primary key,
    sku text collate "C" not null,
    customer text collate "C" not null,
    turn bytea not null,
    check ((state = 'waiting') = (ending is null))
);
create index on entries (drop_key, sku, state, turn);
create index on entries (drop_key, sku, state, number);
create index on entries (customer) where state in ('waiting', 'granted');
create unique index on entries (drop_key, ending) where ending is not null;

-- The draw, as runs of entries' numbers in the order of their places, so that making it rewrites no entry.
create table draws (
    drop_key bigint not null,
    first_place integer not null,
    sku text collate "C" not null,
    last_turn bytea not null,
    numbers integer[] not null,
    primary key (drop_key, sku, last_turn)
);

create view entry_row as
select id, drop_key, number, customer, sku, quantity, state::text, turn, ending, created_at,
       coalesce(place, (select first_place - 1 + array_position(numbers, number) from draws
                        where draws.drop_key = entries.drop_key and draws.sku = entries.sku and last_turn >= turn
                        order by last_turn limit 1)) as place
from entries;

-- The next entries of one SKU and state, in either order. A crowd arrives long before Postgres analyses its rows, so
-- without these settings it may expect a few, and sort them all.
create function entries_by_turn(of_drop bigint, of_sku text, in_state entry_state, after bytea, most bigint,
                                most_units bigint default 1000000000)
returns table (id text, turn bytea, number integer) language sql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off as $$
    select id, turn, number from entries
    where drop_key = of_drop and sku = of_sku and state = in_state and turn > after and quantity <= most_units
    order by turn limit most
$$;

create function entries_by_number(of_drop bigint, of_sku text, in_state entry_state, after integer, most bigint)
returns table (id text, number integer) language sql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off as $$
    select id, number from entries
    where drop_key = of_drop and sku = of_sku and state = in_state and number > after order by number limit most
$$;

-- Gives places to the next entries in a SKU's draw, and says how many. Who is in the draw is settled by then, so every
-- caller would write the same rows, and any number may run it at once.
create function place_entries(of_drop bigint, of_sku text, most integer) returns bigint
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set jit = off set work_mem = '16MB' as $$
declare
    after_turn bytea;
    next_place integer;
    placed bigint;
begin
    if not exists (select from drops where key = of_drop and drawn_entries is not null and opened_at is null) then
        return 0;
    end if;
    select last_turn, first_place + cardinality(numbers) into after_turn, next_place
    from draws where drop_key = of_drop and sku = of_sku order by last_turn desc limit 1;

    with next as (
        select turn, number, row_number() over (order by turn) - 1 as rank
        from unnest('{waiting,withdrawn}'::entry_state[]) state,
             entries_by_turn(of_drop, of_sku, state, coalesce(after_turn, ''), most)
        where turn < '\x01'
        order by turn limit most
    ), runs as (
        select coalesce(next_place, 1) + min(rank) as first_place, (array_agg(turn order by rank desc))[1] as last_turn,
               array_agg(number order by rank) as numbers
        from next group by rank / 250
    ), stored as (
        insert into draws (drop_key, sku, first_place, last_turn, numbers)
        select of_drop, of_sku, first_place, last_turn, numbers from runs order by first_place
        on conflict do nothing
    )
    select count(*) into placed from next;
    return placed;
end $$;

-- Locks drops in one order, whether or not they exist, and then reads them.
create function lock_drops(ids text[]) returns setof drops language plpgsql as $$
begin
    perform pg_advisory_xact_lock('drops'::regclass::integer, hash)
    from (select distinct hashtext(id) as hash from unnest(ids) id order by 1) sorted;
    return query select * from drops where id = any(ids);
end $$;

-- Writes what a batch did to entries. An ID that a deleted drop's entry still has is free.
create function write_entries(added entry_row[], changed entry_row[]) returns void language plpgsql as $$
begin
    if (select key from deleted_drops limit 1) is not null then
        delete from entries
        where id = any(array(select id from unnest(added)))
          and exists (select from deleted_drops where key = drop_key offset 0);
    end if;
    insert into entries (id, drop_key, number, customer, sku, quantity, state, turn, ending, created_at, place)
    select id, drop_key, number, customer, sku, quantity, state::entry_state, turn, ending, created_at, place
    from unnest(added);
    update entries e set state = n.state::entry_state, turn = n.turn, ending = n.ending
    from unnest(changed) n where e.id = n.id;
end $$;

create type entered_id as (id text, drop_id text, is_waiting boolean, is_granted boolean);

-- Entries share their IDs with reservations. These are the IDs that entries have.
create function entered_among(ids text[]) returns entered_id[]
language plpgsql stable
set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off
as $$
begin
    return array(
        select row(e.id, d.id, e.state = 'waiting' and d.closed_at is null, e.state = 'granted')::entered_id
        from entries e, lateral (select id, closed_at from drops where key = e.drop_key offset 0) d
        where e.id = any(ids));
end $$;

-- A batch from memory takes an ID to be new, and relies on its insert to fail if it is not. This makes that hold for
-- entries' IDs too. Only the entry's own hold may take one, or a cancel once the entry has stopped waiting.
create function keep_entered_ids() returns trigger language plpgsql set jit = off as $$
begin
    if (select key from drops order by key limit 1) is not null then
        perform decided_on_old_rows()
        from unnest(entered_among(array(select id from added))) entered
        where not entered.is_granted
          and (entered.is_waiting or exists (select from added where id = entered.id and state <> 'cancelled'));
    end if;
    return null;
end $$;

create trigger keep_entered_ids after insert on reservations referencing new table as added
for each statement execute function keep_entered_ids();
