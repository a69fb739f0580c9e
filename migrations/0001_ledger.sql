-- Names compare bytewise (collate "C"): it is exact, fast, and the order in which the service sorts its locks.
-- Packed columns are json rather than jsonb, because they are written far more often than SQL looks into them. The two
-- largest are JSON in a text column, which Postgres need not parse at all.

-- A domain's check is parsed once per session, and a column's once per statement.
create domain units as bigint check (value >= 0);
create domain counter as bigint check (value > 0);

-- Redis keys carry this identity and generation, so Redis never answers for another database or a restored one.
create table ledger (
    is_the_row boolean primary key default true check (is_the_row),
    id text not null default left(gen_random_uuid()::text, 8),
    generation bigint not null default 1
);
insert into ledger default values;

create table locations (
    location text collate "C" primary key,
    name text,
    priority bigint not null default 100,
    auto_allocate boolean not null default true,
    version bigint not null default 1
);
insert into locations (location) values ('default');

-- One row per SKU, and the lock for everything about it. Only the key is indexed, so updates stay on their page.
create table stock (
    sku text collate "C" primary key,
    version counter not null,
    on_hand units not null,
    held units not null,
    committed units not null,
    low_stock_threshold bigint,
    limited boolean not null,
    levels json not null
) with (fillfactor = 70);

create view levels as
select sku, level.location collate "C" as location, level.on_hand, level.held, level.committed,
       coalesce(level.safety_stock, 0) as safety_stock, coalesce(level.backorder_limit, 0) as backorder_limit,
       not coalesce(level.by_name_only, false) as auto_allocate, level.counted_at
from stock, json_to_recordset(levels) as level(
    location text, on_hand bigint, held bigint, committed bigint, safety_stock bigint, backorder_limit bigint,
    by_name_only boolean, counted_at timestamptz);

create table items (
    sku text collate "C" primary key references stock,
    version bigint not null,
    name text,
    metadata json not null
);

create table limits (
    id text collate "C" primary key,
    skus text[] collate "C" not null,
    max_per_customer bigint not null check (max_per_customer >= 0),
    since timestamptz not null
);
create index on limits using gin (skus);

create type reservation_state as enum ('held', 'confirmed', 'cancelled', 'expired', 'refused');

-- A row changes only under the locks of all its SKUs. `sku` is the first of them; the others are in reservation_skus,
-- so that a one-line cart costs one row.
create table reservations (
    created_at timestamptz not null,
    expires_at timestamptz,
    ended_at timestamptz,
    fingerprint bigint,
    version bigint not null,
    state reservation_state not null,
    id text collate "C" primary key,
    sku text collate "C",
    customer text collate "C",
    lines json not null,
    metadata json,
    refusal json,
    named_cart json,
    check ((state = 'held') = (ended_at is null))
);
create index on reservations (expires_at, sku) where state = 'held';
create index on reservations (state, created_at);
create index on reservations (sku, state, created_at);
create index on reservations (customer, state, created_at) where customer is not null;

create table reservation_skus (
    created_at timestamptz not null,
    expires_at timestamptz,
    state reservation_state not null,
    id text collate "C" not null,
    sku text collate "C" not null,
    primary key (id, sku)
);
create index on reservation_skus (expires_at, sku) where state = 'held';
create index on reservation_skus (sku, state, created_at);

create table orders (
    created_at timestamptz not null,
    version bigint not null,
    open boolean not null,
    id text collate "C" primary key references reservations,
    sku text collate "C" not null,
    customer text collate "C",
    reference text collate "C",
    lines json not null,
    metadata json
);
create index on orders (open, created_at);
create index on orders (sku, open, created_at);
create index on orders (customer, open, created_at) where customer is not null;
create index on orders (reference, open, created_at) where reference is not null;

create table order_skus (
    created_at timestamptz not null,
    open boolean not null,
    id text collate "C" not null,
    sku text collate "C" not null,
    primary key (id, sku)
);
create index on order_skus (sku, open, created_at);

-- The outcome of every named write other than a reserve, under its path.
create table receipts (
    created_at timestamptz not null,
    fingerprint bigint not null,
    path text collate "C" primary key,
    refusal json,
    adjustment json
);
create index on receipts (created_at) where refusal is not null;

-- The movements of one SKU in one commit. `version` is the SKU's after the last of them.
create table journal (
    at timestamptz not null,
    version bigint not null,
    moves_goods boolean not null,
    sku text collate "C" not null,
    movements text not null,
    primary key (sku, version)
);
create index on journal (sku, at) where moves_goods;

create view movements as
select sku, (m->>0)::bigint as version, at, m->>1 as cause, m->>2 as ref, (m->>3) collate "C" as location, m->>4 as key,
       (m->>5)::bigint as on_hand_change, (m->>6)::bigint as held_change, (m->>7)::bigint as committed_change,
       (m->>8)::bigint as on_hand, (m->>9)::bigint as held, (m->>10)::bigint as committed
from journal, json_array_elements(movements::json) as m;

-- The events of one commit. `serial` is drawn under the SKU locks. The sequencer then gives committed rows their
-- place in the feed: `position` is that of the row's last event.
create table outbox (
    serial bigint generated always as identity,
    position bigint,
    at timestamptz not null,
    size integer not null check (size > 0),
    snapshots json,
    items json,
    events text not null
);
create unique index on outbox (serial) where position is null;
create unique index on outbox (position) where position is not null;

create view events as
select position - size + place as position, at, e->>0 as type, e->>1 as subject, e->2 as data
from outbox, json_array_elements(events::json) with ordinality as unpacked(e, place);

-- The default, pglz, would cost a hold more than all its indexes.
do $$ begin
    alter table journal alter movements set compression lz4;
    alter table outbox alter events set compression lz4;
exception when feature_not_supported then
    alter table journal alter movements set storage external;
    alter table outbox alter events set storage external;
end $$;

-- How far each of the worker's consumers has read.
create table consumers (
    name text primary key,
    position bigint not null default 0,
    seen_at timestamptz not null default now()
);
insert into consumers (name) values ('snapshots'), ('cache'), ('stream');

create table api_keys (
    id text primary key,
    name text not null,
    hash bytea not null unique,
    scopes text[] not null,
    created_at timestamptz not null default now(),
    revoked_at timestamptz
);

-- Undoes a batch that was decided on rows which have changed since.
create function decided_on_old_rows() returns timestamptz language plpgsql as $$
begin
    raise serialization_failure using message = 'a batch was decided on old rows; Earmark will decide it again';
end $$;
