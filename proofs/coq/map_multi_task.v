(* proofs/map-multi-task.md *)
Require Import basics lssvm_duality.

Section MultiTask.
Variables (R : realFieldType) (n d L : nat) (x : 'I_n -> 'cV[R]_d) (y c : 'I_n -> R).
Variables (region : 'I_n -> 'I_L) (lam : R).

Let nlc := lssvm_primal x y c region (fun=> 1%:M) lam.
Definition multi_task w (v : 'I_L -> 'cV_d) :=
  lam / 2%:R * dot w w + (\sum_l dot (v l) (v l)) / 2%:R
  + hinge_loss y c (fun i => dot (w + v (region i)) (x i)).

Theorem nlc_is_multi_task w wl : nlc w wl = multi_task w (fun l => wl l - w).
Proof.
congr (_ + _ / _ + _); last by apply: eq_hinge_loss => i; rewrite mul1mx addrC addrNK.
by apply: eq_bigr => l _; rewrite mul1mx -opprB innerNl innerNr opprK.
Qed.

Theorem nlc_kernel (l m : 'I_L) (z z' : 'cV_d) :
  lssvm_kernel (fun=> 1%:M) lam l z m z' = (lam^-1 + (l == m)%:R) * dot z z'.
Proof. by rewrite /lssvm_kernel !mul1mx; ring. Qed.

Hypotheses (lam_gt0 : 0 < lam) (L_gt0 : (0 < L)%N).
Definition mean_task (wl : 'I_L -> 'cV[R]_d) := L%:R^-1 *: \sum_l wl l.
Definition shared wl := (L%:R / (lam + L%:R)) *: mean_task wl.
Definition pulled_together wl :=
  (\sum_l dot (wl l - mean_task wl) (wl l - mean_task wl)) / 2%:R
  + lam * L%:R / (lam + L%:R) * dot (mean_task wl) (mean_task wl) / 2%:R
  + hinge_loss y c (fun i => dot (wl (region i)) (x i)).

Let total_gt0 : 0 < lam + L%:R.
Proof. by rewrite addr_gt0 ?ltr0n. Qed.

Theorem nlc_completed_square w wl :
  nlc w wl = (lam + L%:R) * dot (w - shared wl) (w - shared wl) / 2%:R + pulled_together wl.
Proof.
have spread a : \sum_l dot (wl l - a) (wl l - a) =
    \sum_l dot (wl l) (wl l) + L%:R * (dot a a - 2%:R * dot a (mean_task wl)).
  under eq_bigr do rewrite innerDl innerNl !innerDr !innerNr (innerC _ (wl _) a).
  rewrite !sumrB -inner_sumr sumr_const card_ord innerZr -[dot a a *+ L]mulr_natr.
  move: (\sum_l dot _ _) (dot a (\sum_l _)) (dot a a) => r s t.
  by field; rewrite pnatr_eq0 -lt0n.
rewrite nlc_is_multi_task /multi_task /pulled_together /shared !spread [RHS]addrA; congr (_ + _).
  move: (mean_task wl) (\sum_l dot _ _) => a r; rewrite !innerE (innerC _ a w).
  by move: (dot w w) (dot w a) (dot a a) => s t u; field; rewrite gt_eqF.
by apply: eq_hinge_loss => i; rewrite addrC addrNK.
Qed.

Theorem nlc_minimisers w wl : minimises nlc w wl <->
  w = shared wl /\ forall wl', pulled_together wl <= pulled_together wl'.
Proof.
have best v : nlc (shared v) v = pulled_together v.
  by rewrite nlc_completed_square subrr inner0l mulr0 mul0r add0r.
have above u v : pulled_together v <= nlc u v.
  by rewrite nlc_completed_square ler_addr half_ge0 // mulr_ge0 ?inner_ge0 ?ltW.
split=> [least|[-> least] u v]; last by rewrite best (le_trans (least v)).
split=> [|v]; last by rewrite -(best v) (le_trans (above w wl)).
apply/subr0_eq/dot_eq0/le_anti; rewrite inner_ge0 andbT; have := least (shared wl) wl.
by rewrite best nlc_completed_square ger_addr pmulr_lle0 ?invr_gt0 ?ltr0n // pmulr_rle0.
Qed.
End MultiTask.

Section OneRegion.
Variables (R : realFieldType) (n d : nat) (x : 'I_n -> 'cV[R]_d) (y c : 'I_n -> R) (lam : R).
Hypothesis lam_gt0 : 0 < lam.

Let region (i : 'I_n) : 'I_1 := ord0.
Definition dearer_svm w :=
  dot w w / 2%:R + hinge_loss y (fun i => (1 + lam^-1) * c i) (fun i => dot w (x i)).

Theorem nlc_one_region wl :
  (1 + lam^-1) * pulled_together x y c region lam wl = dearer_svm (wl ord0).
Proof.
rewrite /pulled_together /mean_task !big_ord1 invr1 scale1r subrr inner0l mulrDr.
congr (_ + _); first by move: (dot _ _) => s; field; rewrite !gt_eqF ?addr_gt0 ?ltr01.
by rewrite mulr_sumr; apply: eq_bigr => i _; rewrite mulrA.
Qed.

Theorem nlc_one_region_minimisers w wl :
  minimises (lssvm_primal x y c region (fun=> 1%:M) lam) w wl <->
  w = (lam + 1)^-1 *: wl ord0 /\ forall w', dearer_svm (wl ord0) <= dearer_svm w'.
Proof.
have pos : 0 < 1 + lam^-1 by rewrite addr_gt0 ?invr_gt0 ?ltr01.
rewrite nlc_minimisers // /shared /mean_task big_ord1 invr1 scale1r mul1r.
split=> -[-> least]; split=> // v.
- by rewrite -(nlc_one_region wl) -(nlc_one_region (fun=> v)) ler_pmul2l.
- by rewrite -(ler_pmul2l pos) !nlc_one_region.
Qed.
End OneRegion.
