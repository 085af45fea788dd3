/** Feeds shared watches to the rules, and carries out what they decide. Not API. */
@NullMarked
package dev.launch.k8s.internal.tracking;

import org.jspecify.annotations.NullMarked;
