/** Helpers for JSON trees and streams. No I/O of their own. */
@NullMarked
package dev.launch.k8s.internal.json;

import org.jspecify.annotations.NullMarked;
