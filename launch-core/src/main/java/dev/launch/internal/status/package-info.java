/** The stored form of a status, and the facts about causes, exit codes and health. */
@NullMarked
package dev.launch.internal.status;

import org.jspecify.annotations.NullMarked;
