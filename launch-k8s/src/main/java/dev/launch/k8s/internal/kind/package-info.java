/** One adapter for each family of workload kinds. Only here does code name a kind. */
@NullMarked
package dev.launch.k8s.internal.kind;

import org.jspecify.annotations.NullMarked;
