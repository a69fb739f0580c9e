// Generated from /openapi.json by `make page-types`. Do not edit.

export interface paths {
    "/healthz": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["healthz"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/readyz": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["readyz"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/adjustments/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_adjustment"];
        put: operations["adjust"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/availability": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_availability"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/events": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_events"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/exports/stock": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["export_stock"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/imports/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_import"];
        put: operations["import_stock"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/items": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_items"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/items/{sku}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_item"];
        put: operations["set_item"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/key": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_key"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/limits": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_limits"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/limits/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_limit"];
        put: operations["set_limit"];
        post?: never;
        delete: operations["delete_limit"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/locations": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_locations"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/locations/{location}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_location"];
        put: operations["set_location"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/orders": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_orders"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/orders/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_order"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/orders/{id}/cancellations/{step_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_cancellation"];
        put: operations["cancel_units"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/orders/{id}/returns/{step_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_return"];
        put: operations["take_back"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/orders/{id}/shipments/{step_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_shipment"];
        put: operations["ship"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reservations": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_reservations"];
        put?: never;
        post: operations["reserve_with_key"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reservations/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_reservation"];
        put: operations["reserve"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reservations/{id}/cancel": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: operations["cancel"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reservations/{id}/changes/{change_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_change"];
        put: operations["change_hold"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reservations/{id}/confirm": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: operations["confirm"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/status": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_status"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/stock": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_stock"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/stock/{sku}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_stock"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/stock/{sku}/locations/{location}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put: operations["set_policy"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/stock/{sku}/movements": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_movements"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_webhooks"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_webhook"];
        put: operations["set_webhook"];
        post?: never;
        delete: operations["delete_webhook"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}/attempts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_attempts"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}/replay": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: operations["replay_webhook"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        AdjustedLevel: {
            before?: number | null;
            location: components["schemas"]["LocationId"];
            on_hand: number;
            sku: components["schemas"]["Sku"];
        };
        Adjustment: {
            created_at: components["schemas"]["Timestamp"];
            id: components["schemas"]["RequestId"];
            lines: components["schemas"]["AdjustedLevel"][];
            reason?: components["schemas"]["Text"] | null;
        };
        AdjustmentLine: {
            count?: components["schemas"]["Count"] | null;
            delta?: components["schemas"]["Delta"] | null;
            expected?: components["schemas"]["Count"] | null;
            location?: components["schemas"]["LocationId"];
            sku: components["schemas"]["Sku"];
        };
        AdjustmentLines: components["schemas"]["AdjustmentLine"][];
        AdjustmentRequest: {
            as_of?: components["schemas"]["Timestamp"] | null;
            create?: boolean;
            lines: components["schemas"]["AdjustmentLines"];
            reason?: components["schemas"]["Text"] | null;
        };
        Availabilities: {
            data: components["schemas"]["Availability"][];
        };
        Availability: {
            available: number | null;
            sku: components["schemas"]["Sku"];
        };
        Cart: components["schemas"]["Line"][];
        Cause: "hold" | "change" | "cancel" | "expire" | "confirm" | "ship" | "order_cancel" | "return" | "delta" | "count" | "policy";
        Confirmation: {
            expected_version?: number | null;
            lines?: components["schemas"]["Cart"] | null;
            reacquire?: boolean;
            reference?: components["schemas"]["Text"] | null;
        };
        ConsumerLag: {
            lag: number;
            name: string;
        };
        Count: number;
        Delta: number;
        Event: {
            data: Record<string, never>;
            datacontenttype: string;
            id: string;
            source: string;
            specversion: string;
            subject: string;
            time: components["schemas"]["Timestamp"];
            traceparent?: string | null;
            type: components["schemas"]["EventType"];
        };
        EventPage: {
            data: components["schemas"]["Event"][];
            next: string;
        };
        EventType: "reservation.held" | "reservation.changed" | "reservation.cancelled" | "reservation.expired" | "reservation.voided" | "order.placed" | "order.shipped" | "order.cancelled" | "order.returned" | "stock.changed" | "stock.low" | "stock.sold_out" | "stock.back" | "stock.shortfall" | "item.updated";
        Figures: {
            committed: number;
            held: number;
            on_hand: number;
        };
        HoldChange: {
            customer?: components["schemas"]["Text"] | null;
            expected_version?: number | null;
            lines?: components["schemas"]["Cart"] | null;
            ttl_seconds?: components["schemas"]["Ttl"] | null;
        };
        HoldRequest: {
            customer?: components["schemas"]["Text"] | null;
            lines: components["schemas"]["Cart"];
            metadata?: components["schemas"]["Metadata"];
            ttl_seconds?: components["schemas"]["Ttl"];
        };
        Import: {
            changed: number;
            changes: components["schemas"]["AdjustedLevel"][];
            dry_run: boolean;
            id: components["schemas"]["RequestId"];
            previewed_at?: components["schemas"]["Timestamp"] | null;
            rows: number;
            skipped?: components["schemas"]["Skipped"][] | null;
        };
        Item: {
            low_stock_threshold?: number | null;
            metadata: components["schemas"]["Metadata"];
            name?: components["schemas"]["Text"] | null;
            sku: components["schemas"]["Sku"];
            version: number;
        };
        ItemUpdate: {
            low_stock_threshold?: components["schemas"]["Count"] | null;
            metadata?: components["schemas"]["Metadata"] | null;
            name?: components["schemas"]["Text"] | null;
        };
        Key: {
            name: components["schemas"]["Text"];
            scopes: components["schemas"]["Scope"][];
        };
        Level: {
            available: number;
            backorder_limit: number;
            committed: number;
            held: number;
            location: components["schemas"]["LocationId"];
            on_hand: number;
            safety_stock: number;
            shortfall: number;
        };
        Limit: {
            id: components["schemas"]["RequestId"];
            max_per_customer: number;
            since: components["schemas"]["Timestamp"];
            skus: components["schemas"]["Sku"][];
        };
        LimitUpdate: {
            max_per_customer?: components["schemas"]["Count"] | null;
            since?: components["schemas"]["Timestamp"] | null;
            skus?: components["schemas"]["Sku"][] | null;
        };
        Line: {
            location?: components["schemas"]["LocationId"] | null;
            quantity: components["schemas"]["Quantity"];
            sku: components["schemas"]["Sku"];
        };
        Location: {
            auto_allocate: boolean;
            location: components["schemas"]["LocationId"];
            name?: components["schemas"]["Text"] | null;
            priority: number;
            version: number;
        };
        LocationId: string;
        LocationUpdate: {
            auto_allocate?: boolean | null;
            name?: components["schemas"]["Text"] | null;
            priority?: components["schemas"]["Delta"] | null;
        };
        Metadata: {
            [key: string]: unknown;
        };
        Movement: {
            after: components["schemas"]["Figures"];
            at: components["schemas"]["Timestamp"];
            cause: components["schemas"]["Cause"];
            change: components["schemas"]["Figures"];
            key?: components["schemas"]["Text"] | null;
            location: components["schemas"]["LocationId"];
            ref?: components["schemas"]["RequestId"] | null;
            version: number;
        };
        NoFields: Record<string, never>;
        Order: {
            created_at: components["schemas"]["Timestamp"];
            customer?: components["schemas"]["Text"] | null;
            id: components["schemas"]["RequestId"];
            lines: components["schemas"]["OrderLine"][];
            metadata: components["schemas"]["Metadata"];
            open: boolean;
            reference?: components["schemas"]["Text"] | null;
            version: number;
        };
        OrderLine: {
            cancelled: number;
            location: components["schemas"]["LocationId"];
            quantity: number;
            returned: number;
            shipped: number;
            sku: components["schemas"]["Sku"];
        };
        Page_Item: {
            data: {
                low_stock_threshold?: number | null;
                metadata: components["schemas"]["Metadata"];
                name?: components["schemas"]["Text"] | null;
                sku: components["schemas"]["Sku"];
                version: number;
            }[];
            next: string | null;
        };
        Page_Limit: {
            data: {
                id: components["schemas"]["RequestId"];
                max_per_customer: number;
                since: components["schemas"]["Timestamp"];
                skus: components["schemas"]["Sku"][];
            }[];
            next: string | null;
        };
        Page_Location: {
            data: {
                auto_allocate: boolean;
                location: components["schemas"]["LocationId"];
                name?: components["schemas"]["Text"] | null;
                priority: number;
                version: number;
            }[];
            next: string | null;
        };
        Page_Movement: {
            data: {
                after: components["schemas"]["Figures"];
                at: components["schemas"]["Timestamp"];
                cause: components["schemas"]["Cause"];
                change: components["schemas"]["Figures"];
                key?: components["schemas"]["Text"] | null;
                location: components["schemas"]["LocationId"];
                ref?: components["schemas"]["RequestId"] | null;
                version: number;
            }[];
            next: string | null;
        };
        Page_Order: {
            data: {
                created_at: components["schemas"]["Timestamp"];
                customer?: components["schemas"]["Text"] | null;
                id: components["schemas"]["RequestId"];
                lines: components["schemas"]["OrderLine"][];
                metadata: components["schemas"]["Metadata"];
                open: boolean;
                reference?: components["schemas"]["Text"] | null;
                version: number;
            }[];
            next: string | null;
        };
        Page_Reservation: {
            data: {
                created_at?: components["schemas"]["Timestamp"] | null;
                customer?: components["schemas"]["Text"] | null;
                ended_at?: components["schemas"]["Timestamp"] | null;
                expires_at?: components["schemas"]["Timestamp"] | null;
                id: components["schemas"]["RequestId"];
                lines: components["schemas"]["Line"][];
                metadata: components["schemas"]["Metadata"];
                refusal?: Record<string, never> | null;
                state: components["schemas"]["State"];
                version: number;
            }[];
            next: string | null;
        };
        Page_Stock: {
            data: {
                available: number;
                committed: number;
                held: number;
                locations: components["schemas"]["Level"][];
                on_hand: number;
                shortfall: number;
                sku: components["schemas"]["Sku"];
                version: number;
            }[];
            next: string | null;
        };
        Page_Webhook: {
            data: {
                created_at: components["schemas"]["Timestamp"];
                disabled_reason?: string | null;
                enabled: boolean;
                failing_since?: components["schemas"]["Timestamp"] | null;
                id: components["schemas"]["RequestId"];
                lag: number;
                missed: number;
                secret?: string | null;
                types: components["schemas"]["EventType"][];
                url: string;
            }[];
            next: string | null;
        };
        Page_WebhookAttempt: {
            data: {
                at: components["schemas"]["Timestamp"];
                duration_ms: number;
                error?: string | null;
                event: string;
                number: number;
                status?: number | null;
                succeeded: boolean;
                type: components["schemas"]["EventType"];
            }[];
            next: string | null;
        };
        PolicyUpdate: {
            backorder_limit?: components["schemas"]["Count"] | null;
            safety_stock?: components["schemas"]["Count"] | null;
        };
        Portion: {
            all?: boolean;
            lines?: components["schemas"]["Cart"] | null;
            restock?: boolean | null;
        };
        Problem: {
            code: string;
            detail: string;
            errors?: components["schemas"]["RowError"][] | null;
            field?: string | null;
            lines?: components["schemas"]["Shortage"][] | null;
            status: number;
            title: string;
            type: string;
        };
        Quantity: number;
        Readiness: {
            breaker: string;
            postgres: string;
            ready: boolean;
            redis: string;
            warnings: string[];
        };
        Replay: {
            after?: string | null;
        };
        RequestId: string;
        Reservation: {
            created_at?: components["schemas"]["Timestamp"] | null;
            customer?: components["schemas"]["Text"] | null;
            ended_at?: components["schemas"]["Timestamp"] | null;
            expires_at?: components["schemas"]["Timestamp"] | null;
            id: components["schemas"]["RequestId"];
            lines: components["schemas"]["Line"][];
            metadata: components["schemas"]["Metadata"];
            refusal?: Record<string, never> | null;
            state: components["schemas"]["State"];
            version: number;
        };
        RowError: {
            message: string;
            row: number;
        };
        Scope: "read" | "reserve" | "orders" | "stock" | "admin";
        Shortage: {
            available: number;
            location?: components["schemas"]["LocationId"] | null;
            requested: number;
            sku: components["schemas"]["Sku"];
        };
        Skipped: {
            reason: string;
            row: number;
        };
        Sku: string;
        State: "pending" | "held" | "confirmed" | "cancelled" | "expired" | "refused";
        Status: components["schemas"]["Readiness"] & {
            consumers: components["schemas"]["ConsumerLag"][];
            drift_repaired: number;
            failing_webhooks: components["schemas"]["RequestId"][];
            overdue_holds?: number | null;
        };
        Stock: {
            available: number;
            committed: number;
            held: number;
            locations: components["schemas"]["Level"][];
            on_hand: number;
            shortfall: number;
            sku: components["schemas"]["Sku"];
            version: number;
        };
        Text: string;
        Timestamp: string;
        Ttl: number;
        Webhook: {
            created_at: components["schemas"]["Timestamp"];
            disabled_reason?: string | null;
            enabled: boolean;
            failing_since?: components["schemas"]["Timestamp"] | null;
            id: components["schemas"]["RequestId"];
            lag: number;
            missed: number;
            secret?: string | null;
            types: components["schemas"]["EventType"][];
            url: string;
        };
        WebhookAttempt: {
            at: components["schemas"]["Timestamp"];
            duration_ms: number;
            error?: string | null;
            event: string;
            number: number;
            status?: number | null;
            succeeded: boolean;
            type: components["schemas"]["EventType"];
        };
        WebhookUpdate: {
            enabled?: boolean | null;
            types?: components["schemas"]["EventType"][] | null;
            url?: string | null;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    healthz: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/plain": string;
                };
            };
        };
    };
    readyz: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Readiness"];
                };
            };
        };
    };
    get_adjustment: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Adjustment"];
                };
            };
        };
    };
    adjust: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["AdjustmentRequest"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Adjustment"];
                };
            };
        };
    };
    get_availability: {
        parameters: {
            query: {
                sku: components["schemas"]["Sku"][];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Availabilities"];
                };
            };
        };
    };
    list_events: {
        parameters: {
            query?: {
                after?: string;
                limit?: number;
                wait?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["EventPage"];
                };
            };
        };
    };
    export_stock: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/csv": string;
                };
            };
        };
    };
    get_import: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Import"];
                };
            };
        };
    };
    import_stock: {
        parameters: {
            query?: {
                dry_run?: boolean;
                as_of?: string;
            };
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "text/csv": string;
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Import"];
                };
            };
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Import"];
                };
            };
        };
    };
    list_items: {
        parameters: {
            query?: {
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Item"];
                };
            };
        };
    };
    get_item: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                sku: components["schemas"]["Sku"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    "Earmark-Cache"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Item"];
                };
            };
        };
    };
    set_item: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                sku: components["schemas"]["Sku"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ItemUpdate"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Item"];
                };
            };
        };
    };
    get_key: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Key"];
                };
            };
        };
    };
    list_limits: {
        parameters: {
            query?: {
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Limit"];
                };
            };
        };
    };
    get_limit: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Limit"];
                };
            };
        };
    };
    set_limit: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["LimitUpdate"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Limit"];
                };
            };
        };
    };
    delete_limit: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Limit"];
                };
            };
        };
    };
    list_locations: {
        parameters: {
            query?: {
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Location"];
                };
            };
        };
    };
    get_location: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                location: components["schemas"]["LocationId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Location"];
                };
            };
        };
    };
    set_location: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                location: components["schemas"]["LocationId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["LocationUpdate"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Location"];
                };
            };
        };
    };
    list_orders: {
        parameters: {
            query?: {
                sku?: components["schemas"]["Sku"];
                customer?: components["schemas"]["Text"];
                reference?: components["schemas"]["Text"];
                open?: boolean;
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Order"];
                };
            };
        };
    };
    get_order: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Order"];
                };
            };
        };
    };
    get_cancellation: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
                step_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Order"];
                };
            };
        };
    };
    cancel_units: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
                step_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Portion"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Order"];
                };
            };
        };
    };
    get_return: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
                step_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Order"];
                };
            };
        };
    };
    take_back: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
                step_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Portion"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Order"];
                };
            };
        };
    };
    get_shipment: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
                step_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Order"];
                };
            };
        };
    };
    ship: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
                step_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Portion"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Order"];
                };
            };
        };
    };
    list_reservations: {
        parameters: {
            query?: {
                sku?: components["schemas"]["Sku"];
                customer?: components["schemas"]["Text"];
                state?: components["schemas"]["State"];
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Reservation"];
                };
            };
        };
    };
    reserve_with_key: {
        parameters: {
            query?: never;
            header: {
                "Idempotency-Key": string;
                Prefer?: string;
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["HoldRequest"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
        };
    };
    get_reservation: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
        };
    };
    reserve: {
        parameters: {
            query?: never;
            header?: {
                Prefer?: string;
            };
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["HoldRequest"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
        };
    };
    cancel: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NoFields"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
        };
    };
    get_change: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
                change_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
        };
    };
    change_hold: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
                change_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["HoldChange"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
        };
    };
    confirm: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["Confirmation"] | null;
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Order"];
                };
            };
        };
    };
    get_status: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Status"];
                };
            };
        };
    };
    list_stock: {
        parameters: {
            query?: {
                prefix?: string;
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Stock"];
                };
            };
        };
    };
    get_stock: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                sku: components["schemas"]["Sku"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Stock"];
                };
            };
        };
    };
    set_policy: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                sku: components["schemas"]["Sku"];
                location: components["schemas"]["LocationId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["PolicyUpdate"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Stock"];
                };
            };
        };
    };
    list_movements: {
        parameters: {
            query?: {
                ref?: components["schemas"]["RequestId"];
                after?: string;
                limit?: number;
            };
            header?: never;
            path: {
                sku: components["schemas"]["Sku"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Movement"];
                };
            };
        };
    };
    list_webhooks: {
        parameters: {
            query?: {
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Webhook"];
                };
            };
        };
    };
    get_webhook: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Webhook"];
                };
            };
        };
    };
    set_webhook: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["WebhookUpdate"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Webhook"];
                };
            };
        };
    };
    delete_webhook: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Webhook"];
                };
            };
        };
    };
    list_attempts: {
        parameters: {
            query?: {
                after?: string;
                limit?: number;
            };
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_WebhookAttempt"];
                };
            };
        };
    };
    replay_webhook: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Replay"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Webhook"];
                };
            };
        };
    };
}
