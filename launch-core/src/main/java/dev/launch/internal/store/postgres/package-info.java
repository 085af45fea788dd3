/** The store in PostgreSQL: its SQL and its migrations. Not API. */
@NullMarked
package dev.launch.internal.store.postgres;

import org.jspecify.annotations.NullMarked;
