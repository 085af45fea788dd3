/** Whether a run can fit, and where start-up time went. */
@NullMarked
package dev.launch.k8s.insight;

import org.jspecify.annotations.NullMarked;
