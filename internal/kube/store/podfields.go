package store

import "google.golang.org/protobuf/encoding/protowire"

// Field numbers of k8s.io/api/core/v1/generated.proto, each named after its message and field.
const (
	podMetadata, podSpec, podStatus = 1, 2, 3

	metadataManagedFields = 17

	specVolumes, specContainers, specNodeSelector, specNodeName        = 1, 2, 7, 10
	specSecurityContext, specHostname, specAffinity                    = 14, 16, 18
	specInitContainers, specTolerations, specTopologySpreadConstraints = 20, 22, 33
	specSchedulerName, specPriority, specPreemptionPolicy              = 19, 25, 31
	specSchedulingGates, specResourceClaims, specSchedulingGroup       = 38, 39, 43
	specTerminationGracePeriodSeconds                                  = 4

	affinityOfNodes = 1

	volumeName, volumeSource                                             = 1, 2
	sourceEmptyDir, sourceGCEPersistentDisk, sourceAWSElasticBlockStore  = 2, 3, 4
	sourceISCSI, sourcePersistentVolumeClaim, sourceRBD, sourceEphemeral = 8, 10, 11, 29
	sourceHostPath, sourceNFS, sourceGlusterfs, sourceCephFS, sourceCSI  = 1, 7, 9, 14, 28

	containerImage, containerCommand, containerArgs, containerPorts, containerEnv    = 2, 3, 4, 6, 7
	containerVolumeMounts, containerLivenessProbe, containerReadinessProbe           = 9, 10, 11
	containerLifecycle, containerTerminationMessagePath, containerImagePullPolicy    = 12, 13, 14
	containerSecurityContext, containerEnvFrom                                       = 15, 19
	containerTerminationMessagePolicy, containerStartupProbe, containerRestartPolicy = 20, 22, 24

	statusPhase, statusConditions, statusHostIP, statusPodIP, statusStartTime = 1, 2, 5, 6, 7
	statusContainerStatuses, statusInitContainerStatuses                      = 8, 10
	statusPodIPs, statusHostIPs, statusObservedGeneration                     = 12, 16, 17

	conditionLastProbeTime, conditionLastTransitionTime, conditionMessage, conditionObservedGeneration = 3, 4, 6, 7

	containerStatusState, containerStatusLastState, containerStatusReady, containerStatusRestartCount = 2, 3, 4, 5
	containerStatusImage, containerStatusImageID, containerStatusContainerID, containerStatusStarted  = 6, 7, 8, 9
	containerStatusVolumeMounts, containerStatusUser                                                  = 12, 13
)

type (
	fields = []protowire.Number
	within = map[protowire.Number]*pruning
)

// ownFields keeps what tells a pod from its replicas.
func ownFields(withVolumes bool) *pruning {
	spec := &pruning{only: fields{specNodeName, specTerminationGracePeriodSeconds}}
	if withVolumes {
		source := &pruning{only: fields{
			sourceEmptyDir, sourcePersistentVolumeClaim, sourceEphemeral, sourceISCSI, sourceRBD, sourceGCEPersistentDisk, sourceAWSElasticBlockStore,
			sourceHostPath, sourceNFS, sourceGlusterfs, sourceCephFS, sourceCSI,
		}}
		volume := &pruning{only: fields{volumeName, volumeSource}, within: within{volumeSource: source}}
		spec = &pruning{only: append(spec.only, specVolumes), within: within{specVolumes: volume}}
	}
	return &pruning{within: within{
		podMetadata: {drop: fields{metadataManagedFields}},
		podSpec:     spec,
		podStatus:   {only: fields{statusPhase}},
	}}
}

// constraintFields keeps what newConstraints reads.
func constraintFields(pinned bool) *pruning {
	container := &pruning{only: fields{containerPorts, containerRestartPolicy}}
	spec := &pruning{
		only: fields{
			specContainers, specInitContainers, specNodeSelector, specAffinity, specTolerations, specTopologySpreadConstraints,
			specSchedulerName, specPriority, specPreemptionPolicy, specSchedulingGates, specResourceClaims, specSchedulingGroup,
		},
		within: within{specContainers: container, specInitContainers: container},
	}
	if pinned {
		spec.within[specAffinity] = &pruning{drop: fields{affinityOfNodes}}
	}
	return &pruning{only: fields{podSpec}, within: within{podSpec: spec}}
}

// demandFields keeps what a pod's readiness, requests and limits follow from. It lists
// what it drops, so that a field that a later scheduler counts stays in.
func demandFields() *pruning {
	container := &pruning{drop: fields{
		containerImage, containerCommand, containerArgs, containerPorts, containerEnv, containerEnvFrom, containerVolumeMounts,
		containerLivenessProbe, containerReadinessProbe, containerStartupProbe, containerLifecycle,
		containerTerminationMessagePath, containerTerminationMessagePolicy, containerImagePullPolicy, containerSecurityContext,
	}}
	containerStatus := &pruning{drop: fields{
		containerStatusState, containerStatusLastState, containerStatusReady, containerStatusRestartCount, containerStatusImage,
		containerStatusImageID, containerStatusContainerID, containerStatusStarted, containerStatusVolumeMounts, containerStatusUser,
	}}
	condition := &pruning{drop: fields{conditionLastProbeTime, conditionLastTransitionTime, conditionMessage, conditionObservedGeneration}}
	return &pruning{drop: fields{podMetadata}, within: within{
		podSpec: {
			drop: fields{
				specVolumes, specNodeSelector, specNodeName, specSecurityContext, specHostname,
				specAffinity, specTolerations, specTopologySpreadConstraints,
			},
			within: within{specContainers: container, specInitContainers: container},
		},
		podStatus: {
			drop:   fields{statusHostIP, statusHostIPs, statusPodIP, statusPodIPs, statusStartTime, statusObservedGeneration},
			within: within{statusConditions: condition, statusContainerStatuses: containerStatus, statusInitContainerStatuses: containerStatus},
		},
	}}
}
