/**
 * The pure rules that give a run's status: from its containers, then its pods, then its workload.
 */
@NullMarked
package dev.launch.k8s.internal.rules;

import org.jspecify.annotations.NullMarked;
