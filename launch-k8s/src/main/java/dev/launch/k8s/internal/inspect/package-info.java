/** Looking into live pods: whether they print, where they hang, and a user's command. */
@NullMarked
package dev.launch.k8s.internal.inspect;

import org.jspecify.annotations.NullMarked;
