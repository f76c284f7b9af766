package assemble

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"reflect"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	k8syaml "sigs.k8s.io/yaml"

	"kgen/internal/diag"
	"kgen/internal/kust"
	"kgen/internal/layer"
	"kgen/internal/secret"
	"kgen/internal/value"
	"kgen/phase2/internal/plugin"
	"kgen/phase2/internal/resset"
)

// pluginRun is a transformer or validator plugin, of any protocol.
type pluginRun struct{ program *plugin.Plugin }

func (t pluginRun) transform(w *walk, s *step, set *resset.Set) error {
	if w.isRehearsal {
		return nil
	}
	given := set.Items()
	input, err := w.printForPlugin(given)
	if err != nil {
		return err
	}
	output, runErr := w.recipe.options.Runner.RunTransformer(w.ctx, func(ctx context.Context) (plugin.Output, error) {
		return t.program.Transform(ctx, input)
	})
	nodes, err := output.Nodes()
	for _, node := range nodes {
		w.log.Secrets.AddResource(node)
	}
	log := string(output.Log)
	if log != "" {
		log = w.log.Secrets.Mask(log)
	}
	if runErr != nil || err != nil {
		return plugin.Failure(s.Config, cmp.Or(runErr, err), log)
	}
	if log != "" {
		w.recipe.options.Print(log)
	}

	changed := w.watchChanges(given)
	added, err := w.takeAnswer(s, set, nodes)
	w.joiner.NoteCopy(given, append(changed(), added...), s.Pos)
	return err
}

// printForPlugin prints resources as kustomize does for a plugin, each with a note of its id.
func (w *walk) printForPlugin(items []*resset.Item) ([]byte, error) {
	docs := make([][]byte, len(items))
	for i, item := range items {
		w.log.Secrets.AddResource(&item.RNode)   // the plugin may echo them
		id, _ := k8syaml.Marshal(item.Current()) // a struct of strings
		marked := withOwnMetadata(&item.RNode)
		annotations := marked.GetAnnotations()
		annotations[kust.PluginID] = string(id)
		err := marked.SetAnnotations(annotations)
		if err == nil {
			docs[i], err = value.Manifest(marked)
		}
		if err != nil {
			return nil, Unprintable(item)
		}
	}
	return bytes.Join(docs, []byte("---\n")), nil
}

// takeAnswer makes the set what the plugin printed, and returns the resources that are new. As in
// kustomize, one keeps its place only if it keeps its id.
func (w *walk) takeAnswer(s *step, set *resset.Set, nodes []*yaml.RNode) (added []*resset.Item, err error) {
	step := s.Step
	if w.trace != nil { // a value cannot be followed through another program, so there its text has to tell
		var copied secret.Set
		for _, item := range set.Items() {
			for text := range item.History.Secrets() {
				copied.Add(text)
			}
		}
		step.Reads = func(text string) bool { return copied.Reveals(text) || w.log.Secrets.Reveals(text) }
	}
	given, answered := set.Items(), map[*resset.Item]bool{}
	for _, node := range nodes {
		r := &resource.Resource{RNode: *node}
		annotations := r.GetAnnotations()
		delete(annotations, kust.PluginID)
		if err := r.SetAnnotations(annotations); err != nil {
			return nil, s.Config.Errorf("printed %s with invalid metadata", layer.IDOf(node))
		}
		switch matches := set.WithID(r.CurId()); {
		case len(matches) == 0:
			item := w.newItem(r, &step)
			set.Add(item)
			answered[item], added = true, append(added, item)
		case len(matches) > 1 || answered[matches[0]]:
			return nil, resset.WithItems(s.Config.Errorf("gives two resources the id %s", layer.IDOf(node)), matches).WithHint("give each its own name")
		default:
			matches[0].RNode, answered[matches[0]] = r.RNode, true
			set.Changed(matches[0], &step, nil)
		}
	}
	for _, item := range given {
		if !answered[item] {
			set.Remove(item)
		}
	}
	return added, nil
}

// validate runs a validator, which may change nothing. As in kustomize, what it adds or leaves out
// does not count, and the way in which it prints the rest does.
func (w *walk) validate(s *step, set *resset.Set) (err error) {
	defer diag.Recover(s.Pos, &err)
	items := set.Items()
	before, shown := make([]*resource.Resource, len(items)), &resset.Set{}
	for i, item := range items {
		before[i] = item.DeepCopy()
		shown.Add(resset.NewItem(item.Resource, item.Pos))
	}
	if err := s.transformer.transform(w, s, shown); err != nil {
		return err
	}
	for i, item := range items {
		after := item.DeepCopy()
		labels := after.GetLabels()
		if _, marked := labels[konfig.ValidatedByLabelKey]; marked {
			delete(labels, konfig.ValidatedByLabelKey)
			err = errors.Join(err, after.SetLabels(labels))
		}
		if err != nil || !reflect.DeepEqual(before[i].RNode, after.RNode) {
			return s.Config.Errorf("is a validator, and must not modify %s", item.ID()).
				WithHint("have it print nothing, since printing a resource anew counts as a change; or list it under transformers")
		}
		set.Changed(item, &s.Step, nil)
	}
	return nil
}
