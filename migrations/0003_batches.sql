-- A batch reads in one call and writes in another. The functions carry their own settings, so a session needs none.
--
-- No table gains a column: the release before this one has `select *` prepared on them, and serves beside this one.

-- A SKU's levels are packed in `stock.levels`, as an array. A split SKU has a row here for each instead, and a JSON
-- string there, which an earlier release refuses to read.
create table split_levels (
    sku text collate "C" not null,
    location text collate "C" not null,
    level json not null,
    primary key (sku, location)
) with (fillfactor = 70);

-- When a level was last counted and found unchanged. Kept apart from `stock`, whose row may be rewritten from memory.
create table recounts (
    counted_at timestamptz not null,
    sku text collate "C" not null,
    location text collate "C" not null,
    primary key (sku, location)
) with (fillfactor = 70);

-- A SKU as `stock_row` showed it, kept every 256 versions and after any change that its movements do not describe. Its
-- figures at any time are those of a checkpoint and the few movements after it.
create table stock_checkpoints (
    at timestamptz not null,
    version bigint not null,
    sku text collate "C" not null,
    levels text not null,
    terms text,
    primary key (sku, version)
);

-- Locations whose `auto_allocate`, as of `version`, is still being copied into their levels.
create table changing_locations (
    location text collate "C" primary key,
    version bigint not null,
    since timestamptz not null default now()
);

-- A packed column is an array (format 1), or `{"format": 2, "terms": {...}, NAME: that array}`, which an earlier release
-- refuses to read. A format that is not known is left as it is, to be refused in the same way.
create function unwrapped(packed json, name text) returns json language sql immutable as $$
    select case when json_typeof(packed) <> 'object' then packed when packed->>'format' = '2' then packed->name else packed end
$$;

create function terms_of(packed json) returns json language sql immutable as $$
    select case when json_typeof(packed) = 'object' then packed->'terms' end
$$;

-- Each of these views is also the type in which its rows travel, either way. A `revision` is the transaction that last
-- wrote the row, so unlike a version it changes with every write, one by hand included.
create view stock_row as
select sku, xmin::text::bigint as revision, version::bigint, on_hand::bigint, held::bigint, committed::bigint,
       low_stock_threshold, limited, json_typeof(unwrapped(levels, 'levels')) = 'string' as is_split,
       case when json_typeof(unwrapped(levels, 'levels')) = 'string'
           then coalesce((select json_agg(level order by location) from split_levels where split_levels.sku = stock.sku), '[]')
           else unwrapped(levels, 'levels')
       end::text as levels,
       terms_of(levels)::text as terms
from stock;

create view reservation_row as
select id, xmin::text::bigint as revision, state::text, version, sku, customer, created_at, expires_at, ended_at,
       fingerprint, lines::text, metadata::text, refusal::text, named_cart::text
from reservations;

create view order_row as
select id, version, open, sku, customer, reference, created_at, lines::text, metadata::text from orders;

create view receipt_row as
select path, fingerprint, refusal::text, adjustment::text from receipts;

create or replace view levels as
select stock_row.sku, level.location collate "C" as location, level.on_hand, level.held, level.committed,
       coalesce(level.safety_stock, 0) as safety_stock, coalesce(level.backorder_limit, 0) as backorder_limit,
       not coalesce(level.by_name_only, false) as auto_allocate,
       greatest(level.counted_at, (select counted_at from recounts
                                   where recounts.sku = stock_row.sku and recounts.location = level.location)) as counted_at,
       -- Of its location. Its item may be not for sale as well.
       not coalesce(level.closed, false) as sellable,
       coalesce((select sum((it->>2)::bigint) from json_array_elements(level.due) it), 0)::bigint as incoming,
       coalesce((select sum((it->>2)::bigint) from json_array_elements(level.due) it where it->>1 = 'true'), 0)::bigint
           as presale
from stock_row, json_to_recordset(levels::json) as level(
    location text, on_hand bigint, held bigint, committed bigint, safety_stock bigint, backorder_limit bigint,
    by_name_only boolean, counted_at timestamptz, closed boolean, due json);

-- What all that a writer remembers rests on. Revisions can repeat after a restore or on another server.
create view ledger_basis as
select concat_ws(' ', generation, extract(epoch from pg_postmaster_start_time()), (select sum(version) from locations))
    as basis
from ledger;

-- The holds that have been overdue for longest, of some SKUs or (with null) of all. It stops at `most_holds`, or once
-- their lines pass `most_bytes`.
create function overdue_holds(skus text[], at timestamptz, except_ids text[], most_holds integer, most_bytes integer,
                              out ids text[], out has_more boolean)
language plpgsql stable
set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off
set enable_sort = off
as $$
declare
    due text;
    bytes integer := 0;
begin
    ids := '{}';
    -- The order keeps the planner on the expiry index: a SKU can have a great many holds that are not due.
    for due in
        (select id from reservations
         where state = 'held' and expires_at <= at and (skus is null or sku = any(skus)) and id <> all(except_ids)
         order by expires_at limit most_holds + 1)
        union all
        (select id from reservation_skus
         where skus is not null and state = 'held' and expires_at <= at and sku = any(skus)
         order by expires_at limit most_holds + 1)
    loop
        has_more := cardinality(ids) = most_holds or bytes >= most_bytes;
        if has_more then
            return;
        end if;
        ids := ids || due;
        bytes := bytes + (select octet_length(lines::text) from reservations where id = due);
    end loop;
    has_more := false;
end $$;

create type known_stock as (sku text collate "C", revision bigint);

create type batch_plan as (
    basis text,
    -- With the revision that the writer remembers, if any.
    stock known_stock[],
    reservations text[],
    -- A reservation whose lines are longer is only named, as `oversized`.
    most_bytes integer,
    receipts text[],
    -- SKUs whose overdue holds are wanted, and how many of those.
    sweep text[],
    most_swept integer,
    most_swept_bytes integer
);

create type oversized_row as (id text, bytes integer);

create type batch_rows as (
    now timestamptz,
    basis text,
    -- `levels` and `terms` are null where the writer's revision is current.
    stock stock_row[],
    reservations reservation_row[],
    oversized oversized_row[],
    orders order_row[],
    receipts receipt_row[],
    overdue text[],
    has_more_overdue boolean,
    busy text[]
);

-- The SKUs that some reservations have, by their index entries, so that damaged lines do no harm.
create function skus_of(ids text[]) returns setof text language sql stable as $$
    select sku from reservations where id = any(ids) and sku is not null
    union all select sku from reservation_skus where id = any(ids)
$$;

-- Being stable, it sees one snapshot throughout. Every lookup is by key, and its settings tell the planner so.
create function read_batch(plan batch_plan) returns batch_rows
language plpgsql stable
set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off
set enable_hashjoin = off set enable_mergejoin = off
as $$
declare
    result batch_rows;
    wanted known_stock[] := plan.stock;
    ids text[];
    ordered text[];
begin
    result.now := clock_timestamp();
    result.basis := (select basis from ledger_basis);
    result.has_more_overdue := false;
    if cardinality(plan.sweep) > 0 then
        select * into result.overdue, result.has_more_overdue
        from overdue_holds(plan.sweep, result.now, '{}', plan.most_swept, plan.most_swept_bytes);
    end if;

    if cardinality(plan.reservations || result.overdue) > 0 then
        select array_agg(r) filter (where fits),
               array_agg(r.id) filter (where fits),
               array_agg(r.id) filter (where fits and r.state = 'confirmed'),
               array_agg(row(r.id, octet_length(r.lines))::oversized_row) filter (where not fits)
        into result.reservations, ids, ordered, result.oversized
        from reservation_row r,
             lateral (select octet_length(r.lines) <= plan.most_bytes or r.id = any(result.overdue) is true as fits) size
        where r.id = any(plan.reservations || result.overdue);
    end if;
    if ids is not null then
        wanted := wanted || array(
            select row(sku, null)::known_stock
            from (select skus_of collate "C" as sku from skus_of(ids) except select sku from unnest(plan.stock)) further);
    end if;
    if ordered is not null then
        result.orders := array(select o from order_row o where o.id = any(ordered));
    end if;
    if cardinality(plan.receipts) > 0 then
        result.receipts := array(select r from receipt_row r where r.path = any(plan.receipts));
    end if;

    result.stock := array(
        select (select row(s.sku, s.revision, s.version, s.on_hand, s.held, s.committed, s.low_stock_threshold, s.limited,
                           s.is_split,
                           case when s.revision = known.revision and result.basis = plan.basis then null else s.levels end,
                           case when s.revision = known.revision and result.basis = plan.basis then null else s.terms end
                       )::stock_row
                from stock_row s where s.sku = known.sku)
        from unnest(wanted) known);
    return result;
end $$;

-- Which of these SKUs another transaction is creating. A row that cannot be seen cannot be skipped as locked, so this
-- tries to insert each, and undoes it. Past 20 it takes the rest to be among them.
create function being_created(skus text[]) returns text[]
language plpgsql set lock_timeout = '1ms' as $$
declare
    busy text[] := '{}';
begin
    for place in 1 .. cardinality(skus) loop
        if cardinality(busy) = 20 then
            return busy || skus[place:];
        end if;
        begin
            insert into stock (sku, version, on_hand, held, committed, limited, levels)
            values (skus[place], 1, 0, 0, 0, false, '[]');
            raise no_data_found;
        exception
            when no_data_found then null;
            when lock_not_available or unique_violation then busy := busy || skus[place];
        end;
    end loop;
    return busy;
end $$;

-- Locks a batch's SKUs in their order, and then reads. With `skip_busy` it names those that another transaction has, or
-- is creating, and does not wait for them. Its settings last until the transaction ends.
create function lock_batch(plan batch_plan, skip_busy boolean, may_create text[], lock_wait text, idle_limit text)
returns batch_rows language plpgsql as $$
declare
    result batch_rows;
    skus text[];
    ids text[] := plan.reservations;
    busy text[];
begin
    perform set_config('lock_timeout', lock_wait, true),
            set_config('idle_in_transaction_session_timeout', idle_limit, true),
            set_config('plan_cache_mode', 'force_generic_plan', true), set_config('jit', 'off', true),
            set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
            set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true);
    ids := array(select id from reservations where id = any(ids) and octet_length(lines::text) <= plan.most_bytes);
    if cardinality(plan.sweep) > 0 then
        ids := ids || (overdue_holds(plan.sweep, clock_timestamp(), '{}', plan.most_swept, plan.most_swept_bytes)).ids;
    end if;
    skus := array(select sku from unnest(plan.stock) union all select skus_of collate "C" from skus_of(ids));

    if skip_busy then
        busy := array(
            select sku from stock where sku = any(skus)
            except select sku from (select sku from stock where sku = any(skus) for no key update skip locked) ours);
        busy := busy || being_created(array(
            select unnest(may_create) collate "C" except select sku from stock where sku = any(may_create)));
    else
        perform from stock where sku = any(skus) order by sku for no key update;
    end if;
    result := read_batch(plan);
    result.busy := busy;
    return result;
end $$;

create type split_level_row as (sku text, location text, level text);
create type recount_row as (sku text, location text, counted_at timestamptz);
create type reservation_sku_row as (id text, sku text, state text, created_at timestamptz, expires_at timestamptz);
create type order_sku_row as (id text, sku text, open boolean, created_at timestamptz);
create type journal_row as (sku text, version bigint, moves_goods boolean, movements text);
create type outbox_row as (size integer, events text, snapshots text, items text);

create type batch_changes as (
    -- The time at which the batch was decided, and that by which it must be written.
    at timestamptz,
    valid_until timestamptz,
    basis text,
    copies_locations boolean,
    lock_wait text,
    -- Whether to plan this session's statements afresh.
    replan boolean,
    -- SKUs that it was decided on and did not change.
    kept_stock known_stock[],
    -- Sorted. Here and below, a changed row has the revision that it was decided on.
    changed_stock stock_row[],
    new_stock stock_row[],
    split_levels split_level_row[],
    recounts recount_row[],
    changed_reservations reservation_row[],
    new_reservations reservation_row[],
    -- All further SKUs of the reservations above.
    reservation_skus reservation_sku_row[],
    changed_orders order_row[],
    new_orders order_row[],
    order_skus order_sku_row[],
    -- Orders that are now owed an `order.ready`, and those that no longer are.
    waiting text[],
    not_waiting text[],
    -- Changed SKUs with a shelf that does not cover its claims.
    short_skus text[],
    receipts receipt_row[],
    journal journal_row[],
    -- The SKUs that need one.
    checkpoints text[],
    outbox outbox_row[]
);

-- Writes all of a batch, or fails if anything that it was decided on has changed. A row that it took to be new fails on
-- its key. Gives the clock, and the revision of all that it wrote.
create function write_batch(batch batch_changes, out clock timestamptz, out revision bigint)
language plpgsql
set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off
set enable_hashjoin = off set enable_mergejoin = off
as $$
declare
    written bigint;
begin
    -- Only a warning says that a commit's wait for the standby was cancelled.
    perform set_config('lock_timeout', batch.lock_wait, true), set_config('client_min_messages', 'warning', true);
    if current_setting('synchronous_commit') = 'off' then
        perform set_config('synchronous_commit', 'on', true);
    end if;
    if batch.replan then
        discard plans;
    end if;

    -- SKUs are locked first and in their order: by the update alone, if it reaches them all.
    if cardinality(batch.kept_stock) > 0 then
        perform from stock
        where sku = any(array(select sku from unnest(batch.kept_stock) union all select sku from unnest(batch.changed_stock)))
        order by sku for no key update;
        perform decided_on_old_rows() from unnest(batch.kept_stock) kept
        where kept.revision is distinct from (select xmin::text::bigint from stock where sku = kept.sku);
    end if;
    update stock s set version = n.version, on_hand = n.on_hand, held = n.held, committed = n.committed,
        low_stock_threshold = n.low_stock_threshold, limited = n.limited, levels = n.levels::json
    from unnest(batch.changed_stock) n where s.sku = n.sku and s.xmin::text::bigint = n.revision;
    get diagnostics written = row_count;
    if written <> cardinality(batch.changed_stock) then
        perform decided_on_old_rows();
    end if;
    if cardinality(batch.new_stock) > 0 then
        insert into stock (sku, version, on_hand, held, committed, low_stock_threshold, limited, levels)
        select sku, version, on_hand, held, committed, low_stock_threshold, limited, levels::json
        from unnest(batch.new_stock);
    end if;

    -- A location's `auto_allocate` must not change before the levels that copied it can be seen.
    if batch.copies_locations then
        perform from locations for key share;
    end if;
    if batch.basis is distinct from (select basis from ledger_basis)
        or clock_timestamp() not between batch.at and batch.valid_until then
        perform decided_on_old_rows();
    end if;

    if cardinality(batch.split_levels) > 0 then
        insert into split_levels (sku, location, level) select sku, location, level::json from unnest(batch.split_levels)
        on conflict (sku, location) do update set level = excluded.level;
    end if;
    if cardinality(batch.recounts) > 0 then
        insert into recounts (sku, location, counted_at) select * from unnest(batch.recounts)
        on conflict (sku, location) do update set counted_at = greatest(recounts.counted_at, excluded.counted_at);
    end if;

    -- A queue starts from the holds and orders as they were, and takes this batch from the journal.
    if cardinality(batch.short_skus) > 0 then
        perform start_claims(short, 2500) from unnest(batch.short_skus) short
        where not exists (select from claim_queues where sku = short);
    end if;

    if cardinality(batch.changed_reservations) > 0 then
        update reservations r set state = n.state::reservation_state, version = n.version, sku = n.sku,
            customer = n.customer, lines = n.lines::json, expires_at = n.expires_at, ended_at = n.ended_at,
            named_cart = n.named_cart::json
        from unnest(batch.changed_reservations) n where r.id = n.id and r.xmin::text::bigint = n.revision;
        get diagnostics written = row_count;
        if written <> cardinality(batch.changed_reservations) then
            perform decided_on_old_rows();
        end if;
        delete from reservation_skus where id = any(array(select id from unnest(batch.changed_reservations)));
    end if;
    if cardinality(batch.new_reservations) > 0 then
        insert into reservations (id, state, version, sku, customer, created_at, expires_at, ended_at, fingerprint,
                                  lines, metadata, refusal, named_cart)
        select id, state::reservation_state, version, sku, customer, created_at, expires_at, ended_at, fingerprint,
               lines::json, metadata::json, refusal::json, named_cart::json
        from unnest(batch.new_reservations);
    end if;
    if cardinality(batch.reservation_skus) > 0 then
        insert into reservation_skus (id, sku, state, created_at, expires_at)
        select id, sku, state::reservation_state, created_at, expires_at from unnest(batch.reservation_skus);
    end if;

    -- An order changes only together with a SKU, whose revision vouches for it.
    if cardinality(batch.changed_orders) > 0 then
        update orders o set version = n.version, open = n.open, sku = n.sku, lines = n.lines::json
        from unnest(batch.changed_orders) n where o.id = n.id;
        delete from order_skus where id = any(array(select id from unnest(batch.changed_orders)));
    end if;
    if cardinality(batch.new_orders) > 0 then
        insert into orders (id, version, open, sku, customer, reference, created_at, lines, metadata)
        select id, version, open, sku, customer, reference, created_at, lines::json, metadata::json
        from unnest(batch.new_orders);
    end if;
    if cardinality(batch.order_skus) > 0 then
        insert into order_skus (id, sku, open, created_at) select * from unnest(batch.order_skus);
    end if;
    if cardinality(batch.waiting) > 0 then
        insert into waiting_orders select unnest(batch.waiting) on conflict do nothing;
    end if;
    if cardinality(batch.not_waiting) > 0 then
        delete from waiting_orders where id = any(batch.not_waiting);
        get diagnostics written = row_count;
        if written <> cardinality(batch.not_waiting) then
            perform decided_on_old_rows();
        end if;
    end if;
    if cardinality(batch.receipts) > 0 then
        insert into receipts (created_at, path, fingerprint, refusal, adjustment)
        select batch.at, path, fingerprint, refusal::json, adjustment::json from unnest(batch.receipts);
    end if;

    if cardinality(batch.checkpoints) > 0 then
        insert into stock_checkpoints (at, version, sku, levels, terms)
        select batch.at, version, sku, levels, terms from stock_row where sku = any(batch.checkpoints);
    end if;
    insert into journal (at, sku, version, moves_goods, movements) select batch.at, * from unnest(batch.journal);
    perform follow_claims(sku) from claim_queues where sku = any(array(select sku from unnest(batch.journal)));
    insert into outbox (at, size, events, snapshots, items)
    select batch.at, size, events, snapshots::json, items::json from unnest(batch.outbox);

    clock := clock_timestamp();
    revision := pg_current_xact_id()::xid::text::bigint;
end $$;

-- The default, pglz, is slow on a SKU with hundreds of packed levels.
do $$ begin
    alter table stock alter levels set compression lz4;
exception when feature_not_supported then
    null;
end $$;
