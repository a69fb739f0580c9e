-- A batch locks and reads in one call, and writes in another. The first makes the transaction's settings, so a session
-- needs none. Every lookup is by key, and those settings tell the planner so.

drop type if exists batch_plan, batch_rows, batch_changes, sku_at, sized_row, entered_row, split_row, level_row,
    state_row, listing_row, count_row, adjustment_row, journal_row, outbox_row cascade;

create type sku_at as (sku text collate "C", changed_at timestamptz);
create type sized_row as (id text, bytes integer);
create type entered_row as (id text, drop_id text, is_waiting boolean);
create type split_row as (sku text, levels text);
create type level_row as (sku text, location text, level text);
create type state_row as (state text, created_at timestamptz, id text collate "C");
create type listing_row as (created_at timestamptz, is_order boolean, sku text, id text);
create type count_row as (
    counted_at timestamptz, version bigint, on_hand bigint, unavailable bigint, is_dated boolean, is_import boolean,
    sku text collate "C", location text collate "C", id text collate "C");
create type adjustment_row as (
    created_at timestamptz, is_import boolean, counted integer, changed integer, id text, reason text, key text, actor text,
    locations text[]);
create type journal_row as (sku text, version bigint, moves_goods boolean, backdated_to timestamptz, movements text);
create type outbox_row as (size integer, events text, snapshots text, items text);

-- Undoes a batch that rests on a row which it had not locked, and which has changed.
create or replace function decide_again() returns void language plpgsql as $$
begin
    raise serialization_failure using message = 'a row changed under a batch; Earmark will decide it again';
end $$;

-- Makes the transaction's commit wait for the disk, and for the synchronous standby if there is one.
create or replace function commit_durably() returns void language plpgsql as $$
begin
    if current_setting('synchronous_commit') in ('off', 'local') then perform set_config('synchronous_commit', 'on', true); end if;
    -- Only a warning says that the wait for the standby was cancelled.
    perform set_config('client_min_messages', 'warning', true);
end $$;

create or replace function commit_heartbeat() returns void language plpgsql set lock_timeout = '2s' as $$
begin
    perform commit_durably();
    insert into heartbeats values (pg_backend_pid() % 64, now()) on conflict (slot) do update set at = excluded.at;
end $$;

-- Which of these SKUs another transaction is creating. A row that cannot be seen cannot be skipped as locked, so this
-- tries to insert each, and undoes it. Past 20 it takes the rest to be among them.
create or replace function being_created(skus text[]) returns text[] language plpgsql set lock_timeout = '1ms' as $$
declare
    busy text[] := '{}';
begin
    for place in 1 .. cardinality(skus) loop
        if cardinality(busy) = 20 then return busy || skus[place:]; end if;
        begin
            insert into stock (sku, version, on_hand, held, committed, limited) values (skus[place], 1, 0, 0, 0, false);
            raise no_data_found;
        exception
            when no_data_found then null;
            when lock_not_available or unique_violation then busy := busy || skus[place];
        end;
    end loop;
    return busy;
end $$;

create type batch_plan as (
    skus text[],
    -- The split SKUs whose levels the writer still has.
    cached sku_at[],
    -- IDs to read, and those of them whose SKUs are to be locked too.
    ids text[],
    existing_ids text[],
    -- A reservation whose lines are longer is only named, as `oversized`.
    most_bytes integer,
    receipts text[],
    -- SKUs whose overdue holds are wanted, and how many of those.
    release text[],
    most_released integer,
    most_released_skus integer,
    -- Not null: do not wait for SKUs that another transaction has, or is creating among these.
    skip_busy text[],
    lock_wait text,
    idle_limit text,
    -- Whether to plan this session's statements afresh.
    replan boolean
);

create type batch_rows as (
    now timestamptz,
    locations_version bigint,
    split split_row[],
    reservations reservation_row[],
    oversized sized_row[],
    entered entered_row[],
    orders order_row[],
    waiting text[],
    receipts receipt_row[],
    -- The SKUs that have an overdue hold, or null if there are too many holds to tell.
    overdue_skus text[],
    overdue text[],
    has_more_overdue boolean,
    busy text[]
);

-- Locks a batch's SKUs in their order, and then reads the rest, which a statement that has waited would not see.
--
-- Each SKU is a row of the result, and one more row has the rest. Postgres takes 1 KiB for every field that it sends, and
-- frees that only at the row's end, so an array of an import's SKUs would take longer to send than to lock.
create function lock_batch(plan batch_plan) returns table (one_sku stock_row, the_rest batch_rows) language plpgsql as $$
declare
    result batch_rows;
    locked_stock stock_row[];
    wanted text[];
    ids text[] := plan.existing_ids;
    latest timestamptz;
    split text[];
    ordered text[];
begin
    perform set_config('lock_timeout', plan.lock_wait, true), set_config('idle_in_transaction_session_timeout', plan.idle_limit, true),
            set_config('plan_cache_mode', 'force_generic_plan', true), set_config('jit', 'off', true),
            set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
            set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true);
    if plan.replan then discard plans; end if;

    -- A first look, for the SKUs that the rows lead to. If it turns out to be wrong, that request goes again.
    if cardinality(plan.release) > 0 then
        ids := ids || (overdue_holds(plan.release, clock_timestamp(), '{}', plan.most_released, plan.most_released_skus)).ids;
        ids := ids || array(select terms::json->>'draw_from' from reservations where id = any(ids) and terms like '%"draw_from"%');
    end if;
    wanted := plan.skus || array(
        select unnest(skus) from reservations
        where id = any(ids) and (octet_length(lines) <= plan.most_bytes or id <> all(plan.existing_ids)));
    if (select sku from stock where components is not null order by sku limit 1) is not null then
        wanted := wanted || array(
            select jsonb_array_elements(components)->>'sku' from stock where components is not null and sku = any(plan.skus));
    end if;

    if plan.skip_busy is not null then
        result.busy := array(
            select sku from stock where sku = any(wanted)
            except select sku from (select sku from stock where sku = any(wanted) for no key update skip locked) ours);
        wanted := array(select unnest(wanted) except select unnest(result.busy));
        result.busy := result.busy || being_created(array(
            select unnest(plan.skip_busy) collate "C" except select sku from stock where sku = any(plan.skip_busy)));
    end if;
    select array_agg(row(locked.*)::stock_row), max(changed_at),
           array_agg(sku) filter (where levels is null and row(sku, changed_at)::sku_at <> all(plan.cached))
    into locked_stock, latest, split
    from (select sku, changed_at, version::bigint, on_hand::bigint, held::bigint, committed::bigint, low_stock_threshold,
                 limited, sellable, retired, is_short, needs_review, components::text, drop_id, drop_closes_at, levels
          from stock where sku = any(wanted) order by sku for no key update) locked;

    -- A SKU's times only rise, even if the clock is set back.
    result.now := greatest(clock_timestamp(), latest + interval '1 microsecond');
    result.locations_version := (select sum(version) from locations);
    if split is not null then
        result.split := array(select row(sku, levels)::split_row from stock_row where sku = any(split));
    end if;
    result.overdue_skus := (
        with due as (select skus from reservation_states where state = 'held' and ends_at <= result.now order by ends_at limit 101)
        select array(select distinct unnest(skus) from due) where (select count(*) from due) <= 100);
    if cardinality(plan.release) > 0 then
        select * into result.overdue, result.has_more_overdue
        from overdue_holds(plan.release, result.now, '{}', plan.most_released, plan.most_released_skus);
    end if;

    ids := plan.ids || result.overdue;
    if cardinality(ids) > 0 then
        select array_agg(r) filter (where fits), array_agg(r.id) filter (where fits and r.state = 'confirmed'),
               array_agg(row(r.id, octet_length(r.lines))::sized_row) filter (where not fits)
        into result.reservations, ordered, result.oversized
        from reservation_row r,
             lateral (select octet_length(r.lines) <= plan.most_bytes or r.id = any(result.overdue) is true as fits) size
        where r.id = any(ids);
        -- Entries share their IDs with reservations.
        if (select key from drops order by key limit 1) is not null then
            result.entered := array(
                select row(e.id, d.id, e.state = 'waiting' and d.closed_at is null)::entered_row
                from entries e, lateral (select id, closed_at from drops where key = e.drop_key offset 0) d
                where e.id = any(plan.ids));
        end if;
    end if;
    if ordered is not null then
        result.orders := array(select o from order_row o where o.id = any(ordered));
        result.waiting := array(select id from waiting_orders where id = any(ordered));
    end if;
    if cardinality(plan.receipts) > 0 then
        result.receipts := array(select r from receipt_row r where r.path = any(plan.receipts));
    end if;
    return query select null, result union all select locked, null from unnest(locked_stock) locked;
end $$;

create type batch_changes as (
    at timestamptz,
    -- Not null if a level has copied its location's `auto_allocate` or `sellable`.
    locations_version bigint,
    changed_stock stock_row[],
    new_stock stock_row[],
    -- Of split SKUs. A retired one loses them all.
    levels level_row[],
    changed_reservations reservation_row[],
    new_reservations reservation_row[],
    -- What the changed reservations were.
    old_states state_row[],
    -- Stores' cancels of unused IDs, which make way for some of the new reservations.
    replaced_cancels state_row[],
    changed_orders order_row[],
    new_orders order_row[],
    listings listing_row[],
    receipts receipt_row[],
    reversed_receipts text[],
    adjustments adjustment_row[],
    counts count_row[],
    reversed_counts count_row[],
    journal journal_row[],
    -- The SKUs that need one.
    checkpoints text[],
    outbox outbox_row[]
);

-- A row that the batch took to be new fails on its key if another transaction has just created it.
create function write_batch(batch batch_changes) returns void language plpgsql as $$
declare
    written bigint;
begin
    perform commit_durably();

    update stock s set changed_at = n.changed_at, version = n.version, on_hand = n.on_hand, held = n.held,
        committed = n.committed, low_stock_threshold = n.low_stock_threshold, limited = n.limited, sellable = n.sellable,
        retired = n.retired, is_short = n.is_short, needs_review = n.needs_review, components = n.components::jsonb,
        drop_id = n.drop_id, drop_closes_at = n.drop_closes_at, levels = n.levels
    from unnest(batch.changed_stock) n where s.sku = n.sku;
    if cardinality(batch.new_stock) > 0 then
        insert into stock (sku, changed_at, version, on_hand, held, committed, low_stock_threshold, limited, sellable,
                           retired, is_short, needs_review, components, drop_id, drop_closes_at, levels)
        select sku, changed_at, version, on_hand, held, committed, low_stock_threshold, limited, sellable,
               retired, is_short, needs_review, components::jsonb, drop_id, drop_closes_at, levels
        from unnest(batch.new_stock);
    end if;
    if cardinality(batch.levels) > 0 then
        delete from split_levels where sku = any(array(select sku from unnest(batch.levels) where location is null));
        insert into split_levels (sku, location, level) select * from unnest(batch.levels) where location is not null
        on conflict (sku, location) do update set level = excluded.level;
    end if;
    -- The location must not change before the levels that copied it can be seen.
    if batch.locations_version is not null then
        perform from locations for key share;
        perform decide_again() where batch.locations_version <> (select sum(version) from locations);
    end if;

    if cardinality(batch.changed_reservations) > 0 then
        update reservations r set state = n.state::reservation_state, version = n.version, skus = n.skus,
            customer = n.customer, expires_at = n.expires_at, ended_at = n.ended_at, expired_at = n.expired_at,
            lines = n.lines, terms = n.terms, named_cart = n.named_cart::json, ranked_at = n.ranked_at, turn = n.turn,
            claims = n.claims
        from unnest(batch.changed_reservations) n where r.id = n.id;
        -- One that had ended may just have been pruned.
        get diagnostics written = row_count;
        if written <> cardinality(batch.changed_reservations) then perform decide_again(); end if;
        delete from reservation_states s using unnest(batch.old_states) old_state
        where (s.state, s.created_at, s.id) = (old_state.state::reservation_state, old_state.created_at, old_state.id);
    end if;
    -- No lock guards these. If another transaction has replaced one, the insert that follows fails on its key.
    if cardinality(batch.replaced_cancels) > 0 then
        delete from reservations r using unnest(batch.replaced_cancels) cancel
        where (r.id, r.created_at) = (cancel.id, cancel.created_at) and r.fingerprint is null;
        delete from reservation_states s using unnest(batch.replaced_cancels) cancel
        where (s.state, s.created_at, s.id) = ('cancelled', cancel.created_at, cancel.id);
    end if;
    if cardinality(batch.new_reservations) > 0 then
        insert into reservations (id, state, version, skus, customer, created_at, expires_at, ended_at, expired_at,
                                  fingerprint, lines, terms, metadata, refusal, named_cart, ranked_at, turn, claims)
        select id, state::reservation_state, version, skus, customer, created_at, expires_at, ended_at, expired_at,
               fingerprint, lines, terms, metadata::json, refusal::json, named_cart::json, ranked_at, turn, claims
        from unnest(batch.new_reservations);
    end if;
    insert into reservation_states (state, created_at, id, ends_at, skus)
    select state::reservation_state, created_at, id, coalesce(ended_at, expires_at), case when state = 'held' then skus end
    from unnest(batch.new_reservations || batch.changed_reservations) where state <> 'confirmed';

    if cardinality(batch.changed_orders) > 0 then
        update orders o set version = n.version, open = n.open, skus = n.skus, lines = n.lines, terms = n.terms,
            ranked_at = n.ranked_at, turn = n.turn, claims = n.claims
        from unnest(batch.changed_orders) n where o.id = n.id;
    end if;
    if cardinality(batch.new_orders) > 0 then
        insert into orders (id, version, open, skus, customer, reference, created_at, lines, terms, metadata, ranked_at, turn, claims)
        select id, version, open, skus, customer, reference, created_at, lines, terms, metadata::json, ranked_at, turn, claims
        from unnest(batch.new_orders);
    end if;
    if cardinality(batch.listings) > 0 then
        insert into sku_listings (created_at, is_order, sku, id) select * from unnest(batch.listings) on conflict do nothing;
    end if;
    if cardinality(batch.receipts) > 0 then
        insert into receipts (created_at, path, fingerprint, refusal, adjustment, effect, reversed_at, refused_for, row_errors)
        select batch.at, path, fingerprint, refusal::json, adjustment::json, effect, reversed_at, refused_for, row_errors
        from unnest(batch.receipts);
        update receipts set reversed_at = batch.at where path = any(batch.reversed_receipts);
        insert into adjustments select * from unnest(batch.adjustments);
    end if;
    if cardinality(batch.counts) > 0 then
        insert into counts (counted_at, version, on_hand, unavailable, is_dated, is_import, sku, location, id)
        select * from unnest(batch.counts);
    end if;
    if cardinality(batch.reversed_counts) > 0 then
        delete from counts c using unnest(batch.reversed_counts) n
        where (c.sku, c.location, c.counted_at, c.id, c.is_import) = (n.sku, n.location, n.counted_at, n.id, n.is_import);
    end if;

    if cardinality(batch.checkpoints) > 0 then
        insert into stock_checkpoints (at, version, sku, levels, sellable, is_listed)
        select batch.at, version, sku, levels, sellable, not retired and components is null
        from stock_row where sku = any(batch.checkpoints);
    end if;
    insert into journal (at, sku, version, moves_goods, backdated_to, movements) select batch.at, * from unnest(batch.journal);
    insert into outbox (at, size, events, snapshots, items)
    select batch.at, size, events, snapshots::json, items::json from unnest(batch.outbox);
end $$;
